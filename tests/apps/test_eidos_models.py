import numpy as np
import pytest

import basilar as bs
from eidos_support import CF, MOTION, POTENTIAL, RATES, SPIKES, configured, model, speech
from support import golden, worst_rms_error

GAIN = "--audio_scaling_gain"
ZILANY = model("ZILANY_IHC_2014")
FRONT_ENDS = {
    "baumgarte": model("BAUMGARTE"),
    "carfac": model("CARFAC", "CarfacConfig", "output_types { store_bm: true }"),
    "slaney": model("GAMMATONE_SLANEY"),
    "cooke": model(
        "GAMMATONE_SLANEY",
        "GammatoneFilterbankConfig",
        "filter_type: GAMMATONE_FILTERBANK_COOKE_AND_MA",
    ),
}
SYNAPSES = {
    "bruce": model("BRUCE_SYNAPSE_2018"),
    "meddis": model("MEDDIS_SYNAPSE_1986"),
    "sumner": model(
        "SUMNER_SYNAPSE_2002",
        "Sumner2002HairCellSynapseConfig",
        "ca_cond_mode: SUMNER2002_CA_COND_MODE_ORIGINAL output_spikes: false",
    ),
}
GENERATORS = {
    "bruce": model("BRUCE_SPIKES_2018"),
    "jackson": model("JACKSON_SPIKES"),
    "zhang": model("ZHANG_SPIKES_2001", "Zhang2001SpikeGeneratorConfig", "num_fibers: 20"),
}


def run_shipped(eidos, fs, *models):
    """As Eidos's own configurations are: a gain of 0.095, and nothing else."""
    count = 251 if models[0] == FRONT_ENDS["baumgarte"] else 32
    config = configured(*models, stimulus="audio_scaling_gain: 0.095")
    out = eidos.extract(speech(fs), fs, config, "--num_channels", count, "--seed=0")
    cf = out.pop(CF)
    assert len(cf) == ({16000: 65, 100_000: 98}[fs] if "CARFAC" in models[0] else count)
    assert cf.dtype == np.float64 and (np.diff(cf) > 0).all() and len(out) == len(models)
    for values in out.values():
        assert values.shape == (len(cf), 0.3 * fs) and values.dtype == np.float32
        assert values.flags.c_contiguous and np.isfinite(values).all() and values.any()
    return out


@pytest.mark.parametrize("fs", [16000, 100_000])
class TestShippedConfigurations:
    @pytest.mark.parametrize(
        ("front", "key", "peak"),
        [
            (FRONT_ENDS["slaney"], MOTION, 0.016),
            (FRONT_ENDS["cooke"], MOTION, 0.016),
            (FRONT_ENDS["carfac"], RATES, 2.4),
            (FRONT_ENDS["baumgarte"], POTENTIAL, 0.001),
            (model("CARFAC"), RATES, 9.45),
            (ZILANY, POTENTIAL, 0.061),
        ],
    )
    def test_front_ends_peak_about_where_eidos_does(self, eidos, fs, front, key, peak):
        assert peak / 3 < np.abs(run_shipped(eidos, fs, front)[key]).max() < 3 * peak

    @pytest.mark.parametrize("synapse", SYNAPSES)
    @pytest.mark.parametrize("front", FRONT_ENDS)
    def test_synapses_are_driven_and_not_saturated(self, eidos, fs, front, synapse):
        rates = run_shipped(eidos, fs, FRONT_ENDS[front], SYNAPSES[synapse])[RATES]
        # Bruce's rate counts releases before redocking, several times the firing rate.
        assert rates.min() >= 0 and 60 < rates.mean() < (2000 if synapse == "bruce" else 600)
        assert rates.max() > 300  # each rests at about 100/s or less

    @pytest.mark.parametrize("generator", GENERATORS)
    @pytest.mark.parametrize("front", FRONT_ENDS)
    def test_fibers_fire_at_physiological_rates(self, eidos, fs, front, generator):
        out = run_shipped(eidos, fs, FRONT_ENDS[front], SYNAPSES["bruce"], GENERATORS[generator])
        assert list(out)[1:] == [RATES, SPIKES] and set(np.unique(out[SPIKES])) == {0, 1}
        assert 50 < out[SPIKES].mean() * fs / (20 if generator == "zhang" else 1) < 300


@pytest.mark.parametrize("generator", GENERATORS)
def test_a_missing_synapse_is_named(eidos, generator):
    config = configured(ZILANY, GENERATORS[generator])
    assert eidos.run(config, "--waveform_file=a", "--output_file=b") == 1
    assert "needs a synapse before it: add MODEL_BRUCE_SYNAPSE_2018" in eidos.errors


def test_slaney_matches_eidos(eidos):
    data = golden("gammatone_slaney", "click_16k")
    p = data["params"]
    flags = [f"--num_channels={p['num_channels']}", f"--min_cf_hz={p['low_hz']}"]
    flags += [f"--max_cf_hz={p['high_hz']}", "--models=GAMMATONE_SLANEY"]
    out = eidos.extract(data["input"] / np.float32(0.07), 16000, *flags)
    np.testing.assert_allclose(out[CF], data["cf"])
    assert worst_rms_error(out[MOTION], data["bm"]) < 1e-4


@pytest.mark.parametrize(
    ("fields", "name"),
    [("", "ihc"), ("store_bm: true store_agc: true", "bm"), ("store_agc: true", "undamping")],
)
def test_carfac_matches_eidos(eidos, fields, name):
    data = golden("carfac", "eidos_v1_16k")
    config = configured(model("CARFAC", "CarfacConfig", f"output_types {{ {fields} }}"))
    out = eidos.extract(data["input"], 16000, config, GAIN, 1)
    np.testing.assert_allclose(out[CF], data["cf_all"], rtol=1e-5)
    assert worst_rms_error(out[RATES][data["rows"]], data[name]) < 1e-3


@pytest.mark.parametrize("case", ["speech_100k", "chirp_112k", "noise_96k_241"])
def test_baumgarte_matches_eidos(eidos, case):
    data = golden("baumgarte", case)
    p = data["params"]
    flags = ["--models=BAUMGARTE", GAIN, 1, "--num_channels", p["num_sections"]]
    out = eidos.extract(data["input"], int(data["fs"]), *flags)
    rows = np.array(p["sections"]) - 1  # they count from 1
    assert worst_rms_error(out[POTENTIAL][rows, :: p["step"]], data["ihc"]) < 1e-3


def test_baumgarte_is_as_sensitive_to_a_48_khz_file(eidos):
    tones = {fs: np.sin(2 * np.pi * 1e4 * np.arange(fs // 20) / fs) for fs in (48000, 100_000)}
    low, high = (
        eidos.extract(tone, fs, "--models=BAUMGARTE", form="npy").std(axis=1).max()
        for fs, tone in tones.items()
    )
    assert low == pytest.approx(high, rel=0.02)


def test_zilany_has_eidos_grid_from_125_hz_up(eidos):
    pcm = speech(112_000, 0.05)
    out = eidos.extract(pcm, 112_000, "--models=ZILANY_IHC_2014", "--num_channels=8")
    np.testing.assert_allclose(out[CF][[0, -1]], [125, 15157.39], atol=0.01)
    pascals = (pcm / 32768 * np.float32(0.07)).astype(np.float32)
    expected = bs.Pipeline([bs.Zilany2014(cf=out[CF])], 112_000)(pascals, 112_000)["ihc"]
    np.testing.assert_array_equal(out[POTENTIAL], expected.values)


@pytest.mark.parametrize(
    ("models", "level"),
    [("GAMMATONE_SLANEY", 70.9), ("CARFAC", 80.9), ("BAUMGARTE", -23.1),
     ("BAUMGARTE,MEDDIS_SYNAPSE_1986", 70.9), ("CARFAC,MEDDIS_SYNAPSE_1986", 70.9)],
)  # fmt: skip
def test_the_level_is_printed(eidos, models, level):
    eidos.extract(np.resize(np.float32([1, -1]), 100), 16000, "--models", models)
    assert f"in.wav: {level} dB SPL" in eidos.errors


def test_a_chain_is_the_calibrated_pipeline(eidos):
    sumner = model(
        "SUMNER_SYNAPSE_2002",
        "Sumner2002HairCellSynapseConfig",
        "g_ca_max: 4.5e-9 perm_ca_0: 3.2e-11 max_free_pool_m: 8",
    )
    pcm, config = speech(22050, 0.05), configured(FRONT_ENDS["cooke"], sumner)
    rates = eidos.extract(pcm, 22050, config, GAIN, 0.5, form="npy")
    cooke = bs.GammatoneCooke(num_channels=251, high_hz=10_000)
    ear = bs.Pipeline([cooke, bs.Sumner2002(g_ca=4.5e-9, c_thr=3.2e-11, M=8, adapter="gain")])
    np.testing.assert_array_equal(rates, ear(pcm / 65536, 22050)["rate"].values)


def test_carfac_parameters_arrive(eidos):
    fields = """
        car { velocity_scale: 0.2 v_offset: 0.05 min_zeta: 0.12 max_zeta: 0.3 first_pole_theta: 2
              zero_ratio: 1.5 high_f_damping_compression: 0.4 erb_per_step: 0.7 min_pole_hz: 90
              erb_break_freq: 200 erb_q: 8 }
        ihc { just_half_wave_rectify: true tau_lpf: 1e-4 tau1_out: 6e-4 tau1_in: 0.02 tau2_in: 1
              ac_corner_hz: 30 }
        agc { num_stages: 2 agc_stage_gain: 3 agc_mix_coeff: 0.3 agc1_scales: [1.1, 1.2] }"""
    expected = bs.Carfac(
        ihc="one_cap", legacy_cpp=True, velocity_scale=0.2, velocity_offset=0.05, min_damping=0.12,
        max_damping=0.3, first_pole_angle=2, zero_ratio=1.5, damping_compression=0.4, erb_step=0.7,
        min_pole_hz=90, erb_break_hz=200, erb_q=8, tau_smooth=1e-4, tau_deplete=6e-4,
        tau_recover=0.02, highpass_hz=30, agc_stage_gain=3, agc_mix=0.3, agc_tau=[0.002, 0.008],
        agc_decimation=[8, 2], agc_spread_apex=[1.1, 1.2], agc_spread_base=[1.65, 1.65 * 2**0.5],
    )  # fmt: skip
    pcm = speech(22050, 0.05)
    nap = eidos.extract(pcm, 22050, configured(model("CARFAC", "CarfacConfig", fields)), form="npy")
    assert worst_rms_error(nap, expected(pcm / 32768 * 0.07 * 3.17, 22050)["ihc"]) < 1e-4
    open_loop = configured(model("CARFAC", "CarfacConfig", fields + " agc_open_loop: true"))
    assert eidos.extract(pcm, 22050, open_loop, form="npy").mean() > 1.1 * nap.mean()


@pytest.mark.parametrize("fs", [8000, 44100, 112_000, 192_000])
@pytest.mark.parametrize(
    "models",
    [
        "ZILANY_IHC_2014,BRUCE_SYNAPSE_2018,BRUCE_SPIKES_2018",
        "CARFAC,SUMNER_SYNAPSE_2002,BRUCE_SPIKES_2018",
        "GAMMATONE_SLANEY,MEDDIS_SYNAPSE_1986,ZHANG_SPIKES_2001",
    ],
)
def test_outputs_keep_the_files_rate(eidos, models, fs):
    pcm = speech(fs, 0.05)[:-1]
    flags = ["--models", models, "--num_channels=8", "--seed=3"]
    out = eidos.extract(pcm, fs, *flags)
    assert [values.shape[1] for values in list(out.values())[:3]] == [len(pcm)] * 3
    np.testing.assert_array_equal(eidos.extract(pcm, fs, *flags, form="npy"), out[SPIKES])


def test_quantal_sumner_counts_releases(eidos):
    sumner = model("SUMNER_SYNAPSE_2002", "Sumner2002HairCellSynapseConfig", "output_spikes: true")
    config = configured(FRONT_ENDS["slaney"], sumner)
    out = eidos.extract(np.zeros(16000, np.int16), 16000, config, "--seed=0")
    assert out[RATES].sum(axis=1).mean() == pytest.approx(49.6, rel=0.05)
