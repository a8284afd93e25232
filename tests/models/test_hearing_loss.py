"""Audiograms are checked as a clinic would: by playing tones and finding the threshold."""

import warnings
from dataclasses import replace

import numpy as np
import pytest

import basilar as bs
from support import ROOT, assert_same, noise

FS = 100_000
HZ = np.array([250, 500, 1000, 2000, 4000, 8000])
SLOPING = bs.Audiogram(HZ, [10, 15, 25, 40, 55, 60])
MILD = bs.Audiogram(HZ, left=[5, 10, 15, 25, 35, 40], right=[20, 20, 10, 5, 25, 0])

pytestmark = pytest.mark.filterwarnings("error::basilar.HearingLossWarning")


def tones(hz, levels, fs, seconds=0.05):
    t = np.arange(round((seconds + 0.005) * fs)) / fs
    ramp = np.clip(np.minimum(t, seconds - t) / 0.0025, 0, 1)
    return np.outer(20e-6 * 10 ** (levels / 20), np.sqrt(2) * ramp * np.sin(2 * np.pi * hz * t))


def lowest_level(excess):
    """Where excess(levels) first passes zero: upward in steps of 5 dB, and then of 0.5 dB."""
    levels = np.arange(-25.0, 130, 5)
    levels = levels[np.argmax(excess(levels) > 0)] + np.arange(-5, 0.1, 0.5)
    values = excess(levels)
    k = np.argmax(values > 0)
    assert k > 0
    return np.interp(0, values[k - 1 : k + 1], levels[k - 1 : k + 1])


def nerve_threshold(cochlea, hz, channel=0):
    """Of a high-spontaneous-rate fibre behind Zilany2014: 10 spikes/s more than in silence."""
    ear = bs.Pipeline([cochlea, bs.Zilany2014Synapse(noise=False)], channels=[channel])

    def excess(levels):
        x = tones(hz, np.append(levels, -np.inf), ear.working_rate(FS))
        rate = ear(x, ear.working_rate(FS), keep="mean_rate")["mean_rate"]
        mean = rate.values[:, 0, round(0.002 * rate.fs) : round(0.052 * rate.fs)].mean(-1)
        return mean[:-1] - mean[-1] - 10

    return lowest_level(excess)


def nerve_shifts(cochlea):
    healthy = bs.Zilany2014(cf=cochlea.cf, species=cochlea.species)
    return np.array([
        nerve_threshold(cochlea, hz, k) - nerve_threshold(healthy, hz, k)
        for k, hz in enumerate(cochlea.cf)
    ])  # fmt: skip


def carfac_shifts(cochlea, fs, frequencies, faint=10.0):
    """The rise in level at which some channel moves as a healthy one does for a faint tone.

    With two ears the result is (ears, frequencies).
    """

    def motion_db(model, levels):
        x = np.array([tones(hz, db, fs, 0.15) for hz, db in zip(frequencies, levels, strict=True)])
        bm = model(x if model.ears == 2 else x[:, 0], fs, keep="bm")["bm"].values
        return 20 * np.log10(bm[..., fs // 10 : fs // 7].std(-1).max(-1)).reshape(levels.shape)

    levels = np.full((len(frequencies), cochlea.ears), faint)
    normal = motion_db(replace(cochlea, audiogram=None), levels)
    for _ in range(3):  # the response is nearly linear, so this converges at once
        levels += (step := normal - motion_db(cochlea, levels))
    assert abs(step).max() < 0.2
    return np.squeeze(levels.T - faint)


@pytest.mark.parametrize(
    ("cf", "normal", "shifts"),
    [
        (539, 13, [7.5, 18, 22, 6, 21]),
        (1118, 7.5, [11, 30.5, 41, 6, 20.5]),
        (3777, 5, [12.5, 36.5, 52.5, 6, 20]),
    ],
)
def test_thresholds_are_those_of_the_authors_table(cf, normal, shifts):
    healthy = nerve_threshold(bs.Zilany2014(cf=cf), cf)
    impairments = [{"cohc": 0.5}, {"cohc": 0.1}, {"cohc": 0}, {"cihc": 0.5}, {"cihc": 0.1}]
    measured = [nerve_threshold(bs.Zilany2014(cf=cf, **c), cf) - healthy for c in impairments]
    assert healthy == pytest.approx(normal, abs=3)
    np.testing.assert_allclose(measured, shifts, atol=1)


@pytest.mark.parametrize("species", ["cat", "human_shera", "human_glasberg"])
def test_zilany_loses_what_the_audiogram_says(species):
    cf = [125, 250, 707, 1000, 2828, 4000, 8000, 16000]
    shifts = nerve_shifts(bs.Zilany2014(cf=cf, species=species, audiogram=SLOPING))
    np.testing.assert_allclose(shifts, [10, 10, 20, 25, 47.5, 55, 60, 60], atol=0.5)


def test_zilany_fits_on_every_instruction_set_and_at_both_rates(simd):
    cat = bs.Zilany2014(cf=[3000, 30000], species="cat", audiogram=bs.Audiogram(1000, 33))
    np.testing.assert_allclose(nerve_shifts(cat), 33, atol=0.5)


@pytest.mark.parametrize("share", [0, 2 / 3, 1])
def test_outer_hair_cells_take_their_share(share):
    cochlea = bs.Zilany2014(cf=[2000], audiogram=SLOPING, ohc_share=share)
    outer_only = bs.Zilany2014(cf=[2000], cohc=cochlea.hearing_loss(FS).ohc)
    assert nerve_shifts(outer_only) == pytest.approx(40 * share, abs=0.5)
    assert nerve_shifts(cochlea) == pytest.approx(40, abs=0.5)


@pytest.mark.parametrize("db", [55, 75, 130])
def test_zilany_reports_the_loss_that_it_reaches(db):
    cochlea = bs.Zilany2014(cf=HZ, audiogram=bs.Audiogram(HZ, db))
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        fit = cochlea.hearing_loss(FS)
        assert len(caught) == fit.missed.any()
        shifts = nerve_shifts(cochlea)
    np.testing.assert_allclose(shifts, fit.reached_db, atol=0.7)
    np.testing.assert_array_equal(fit.missed, fit.reached_db < db - 2.5)
    assert not fit.ihc[fit.missed].any()
    assert fit.missed.all() == (db == 130)


@pytest.mark.parametrize(
    ("fs", "step", "faint"), [(32000, 0.5, 10.0), (FS, 0.5, 10.0), (32000, 0.3, -30.0)]
)
def test_each_ear_of_carfac_loses_what_the_audiogram_says(fs, step, faint):
    cochlea = bs.Carfac(ears=2, audiogram=MILD, erb_step=step)
    np.testing.assert_allclose(carfac_shifts(cochlea, fs, HZ, faint), MILD.db, atol=2.5)


def test_carfac_reports_the_loss_that_it_reaches():
    cochlea = bs.Carfac(audiogram=bs.Audiogram(HZ, [10, 15, 25, 45, 70, 80]))
    with pytest.warns(bs.HearingLossWarning, match=r"carfac .* Hz, at worst \d+ dB in place of 80"):
        fit = cochlea.hearing_loss(32000)
        some = np.searchsorted(fit.cf, HZ)
        shifts = carfac_shifts(cochlea, 32000, fit.cf[some])
    np.testing.assert_allclose(shifts, fit.reached_db[some], atol=1)
    assert fit.missed[some[:5]].tolist() == [False, False, False, False, True]


@pytest.mark.parametrize("cochlea", [bs.Zilany2014, bs.Carfac])
@pytest.mark.parametrize("synapse", [bs.Meddis1986(), bs.Zilany2014Synapse(noise=False)])
def test_calibration_does_not_undo_the_loss(cochlea, synapse):
    healthy = cochlea(cf=1000) if cochlea is bs.Zilany2014 else cochlea()
    faint = healthy(tones(1000, np.array([10]), FS)[0], FS, keep="bm")["bm"]
    best = int(faint.values.std(-1).argmax())

    def threshold(audiogram):
        front = replace(healthy, audiogram=audiogram)
        ear = bs.Pipeline([front, synapse], keep=f"{synapse.name}.rate", channels=[best])

        def excess(levels):
            mean = ear(tones(1000, np.append(levels, -np.inf), FS), FS)["rate"].values.mean(-1)
            return mean[:-1, 0] - mean[-1, 0] - 10

        return lowest_level(excess)

    loss = bs.Audiogram([125, 1000], [15, 30])
    assert threshold(loss) - threshold(None) == pytest.approx(30, abs=2)


@pytest.mark.parametrize("cochlea", [bs.Zilany2014, bs.Carfac])
def test_normal_hearing_changes_nothing(cochlea):
    x, normal = noise(500), bs.Audiogram(HZ, [0, -5, -10, 0, 0, -20])
    assert_same(cochlea(audiogram=normal)(x, 16000), cochlea()(x, 16000))


def test_the_fit_can_be_given_by_hand_and_is_saved():
    x, zilany, carfac = (
        noise((2, 900)),
        bs.Zilany2014(audiogram=SLOPING),
        bs.Carfac(ears=2, audiogram=MILD),
    )
    fit = zilany.hearing_loss(48000)
    by_hand = bs.Zilany2014(cohc=fit.ohc, cihc=fit.ihc)
    assert_same(zilany(x, 48000), by_hand(x, 48000))
    by_hand = bs.Carfac(ears=2, ohc_health=carfac.hearing_loss(48000).ohc)
    assert_same(carfac(x, 48000), by_hand(x, 48000))
    for model in (zilany, carfac):
        assert bs.Pipeline.from_config(model(x, 48000).config).models == (model,)


def test_many_channels_share_the_work():
    fit = bs.Zilany2014(num_channels=3000, audiogram=MILD.left).hearing_loss(FS)
    assert len(set(fit.ohc)) < 300
    some = slice(100, None, 700)
    by_hand = bs.Zilany2014(cf=fit.cf[some], cohc=fit.ohc[some], cihc=fit.ihc[some])
    np.testing.assert_allclose(nerve_shifts(by_hand), fit.wanted_db[some], atol=0.7)


def test_a_fit_does_not_depend_on_the_other_channels():
    # The shares differ in their last bit, so that the second fit is not the first one remembered.
    cf = np.geomspace(200, 9000, 70)
    many = bs.Zilany2014(cf=cf, audiogram=SLOPING, ohc_share=0.6).hearing_loss(FS)
    one = bs.Zilany2014(cf=cf[41], audiogram=SLOPING, ohc_share=0.6 + 1e-15).hearing_loss(FS)
    assert (one.ohc[0], one.ihc[0]) == (many.ohc[41], many.ihc[41])


@pytest.mark.parametrize(
    ("model", "parameters", "cause"),
    [
        (bs.Zilany2014, {"audiogram": MILD}, "audiogram.left"),
        (bs.Carfac, {"audiogram": MILD}, "audiogram.left"),
        (bs.Zilany2014, {"audiogram": SLOPING, "cihc": 0.5}, "sets cohc and cihc"),
        (bs.Zilany2014, {"audiogram": SLOPING, "ohc_share": 1.5}, "ohc_share"),
        (bs.Carfac, {"audiogram": SLOPING, "ohc_health": 0.5}, "sets ohc_health"),
        (bs.Carfac, {"audiogram": SLOPING, "open_loop_from": 0}, "open_loop_from"),
        (bs.Carfac, {"audiogram": "ears.csv"}, "Audiogram.load"),
    ],
)
def test_contradictions_are_refused(model, parameters, cause):
    with pytest.raises((ValueError, TypeError), match=cause):
        model(**parameters)


def test_command_line(cli, tmp_path):
    (tmp_path / "ears.csv").write_text("Hz;Right;Left\n500;10;20\n4000;30,5;110\n")
    speech = ROOT / "examples/speech.flac"
    command = ["extract", speech, "-o", "out.npz", "--frames", "--audiogram", tmp_path / "ears.csv"]
    assert cli(*command, "-m", "zilany2014:num_channels=8", "--ear", "right")[0] == 0
    cochlea = bs.Zilany2014(num_channels=8, audiogram=bs.Audiogram({500: 10, 4000: 30.5}))
    assert_same(bs.Result.load("out.npz"), cochlea(bs.load(speech), frames=bs.Frames()))

    with pytest.warns(bs.HearingLossWarning, match="in place of 110 dB"):
        assert cli(*command, "-m", "carfac", "--ear", "left")[0] == 0
    for extra, cause in [(["-m", "carfac"], "--ear"), ([], "needs carfac or zilany2014")]:
        status, _, error = cli(*command, *extra)
        assert status == 1
        assert cause in error
