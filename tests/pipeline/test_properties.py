"""What holds for any chain, parameters and input: tried on seeded random draws."""

import pickle
import random
from contextlib import suppress

import numpy as np
import pytest

import basilar as bs
from basilar import _core
from basilar.pipeline.config import as_toml
from basilar.pipeline.model import MODELS
from basilar.pipeline.request import make_request
from support import assert_same, assert_streams_exactly, noise, on_threads

pytestmark = pytest.mark.filterwarnings("ignore::basilar.HearingLossWarning")

COCHLEAS = [
    "gammatone_slaney:num_channels=3",
    "gammatone_cooke:num_channels=19",
    "carfac:erb_step=2",
    "carfac:erb_step=2:ears=2:ihc=synapse",
    "carfac:erb_step=1:ears=2:audiogram_hz=500:audiogram_db=30/10",
    "baumgarte:num_sections=100",
    "zilany2014:cf=300/1500:cohc=0.5",
]
SYNAPSES = [
    "meddis1986",
    "sumner2002",
    "sumner2002:release=quantal:fibers=2",
    "bruce2018:fibers=1/0/1",
    "zilany2014_synapse:fibers=2:power_law=exact",
]
LAST_STAGES = [
    "jackson:fibers=2",
    "zhang2001",
    "bruce2018_generator:fibers=2",
    "sai:lags_seconds=0.001:hop_seconds=0.004",
]
RATES = [4000, 8000, 11025, 12345.6, 16000, 44100, 48000, 192000]
PASCALS_AT_130_DB = 63.2
EXTREMES = [-300, -1, 0, 1e-300, 1e-30, 1e-9, 1e-4, 0.3, 0.999, 1, 3, 40, 2e9, 1e30, 1e300]


def all_outputs(pipeline, fs):
    return pipeline._prepare(make_request({}, fs)).native.available_outputs


def sound_for(pipeline, length, rms):
    x = noise((2, length) if pipeline.ears == 2 else length)
    return x * (rms / np.sqrt(np.mean(x**2, axis=-1, keepdims=True))) if length else x


def assert_well_formed(result):
    for name, output in result.items():
        assert name.endswith(("population.rate", ".sound")) or (np.diff(output.cf) > 0).all(), name
        if isinstance(output, bs.Signal):
            assert output.dtype == np.float32, name
            assert np.isfinite(output.values).all(), name
        else:
            assert output._fault() is None, name
            assert output.bin(0.001).values.sum() == len(output), name


def draw_call(seed):
    """A chain, a sound, its rate, and options that fit them."""
    draw = random.Random(seed)
    stages = [COCHLEAS[seed % 7], SYNAPSES[seed % 5], LAST_STAGES[seed % 4]]
    pipeline = bs.Pipeline.parse(",".join(stages[: draw.choice([1, 2, 3, 3])]))
    fs = draw.choice(RATES)
    outputs = all_outputs(pipeline, fs)
    options = {
        "keep": [outputs[0], *draw.sample(outputs, min(3, len(outputs)))],
        "frames": draw.choice([None, bs.Frames(0.004, 0.001, log=draw.random() < 0.5)]),
        "output_fs": draw.choice([None, 3000]) if fs == int(fs) else None,
        "channels": draw.choice([1, 2, [0, -1], slice(1, None, 7)]),
        "seed": seed,
    }
    if any(name.endswith("spikes") for name in options["keep"]):
        options["trials"] = draw.choice([1, 2])
    length = draw.choice([0, 1, 37, *[round(0.02 * fs)] * 3])
    x = sound_for(pipeline, length, draw.choice([0, 1e-20, 0.05, 0.05, PASCALS_AT_130_DB]))
    return pipeline, x, fs, options


@pytest.mark.parametrize("seed", range(70))
def test_every_way_to_make_a_result_gives_the_same(seed, tmp_path):
    pipeline, x, fs, options = draw_call(seed)
    result = pipeline(x, fs, **options)
    assert_well_formed(result)
    assert_streams_exactly(pipeline, x, fs, [[7, 100, "random"][seed % 3]], **options)
    with on_threads(range(2, 4) if x.size else 1):
        assert_same(pipeline([x, x[..., :20] / 2], fs, threads=3, **options)[0], result)

    batch, alone = (pipeline(clips, fs, **options) for clips in (np.stack([x, x / 2]), x[None]))
    whole = pipeline(x, fs, **options | {"channels": None})
    chosen = result.config["channels"]
    for name, output in result.items():
        if isinstance(output, bs.Signal):
            np.testing.assert_array_equal(whole[name][..., chosen, :], output.values)
            np.testing.assert_array_equal(batch[name][0], alone[name][0])
        else:
            np.testing.assert_array_equal(whole[name].select(channel=chosen).events, output.events)
            np.testing.assert_array_equal(batch[name][0].events, alone[name][0].events)

    result.save(tmp_path / "result.npz")
    assert_same(bs.Result.load(tmp_path / "result.npz"), result)
    (tmp_path / "chain.toml").write_text(as_toml(result.config))
    again = bs.Pipeline.load(tmp_path / ["result.npz", "chain.toml"][seed % 2])
    assert_same(pickle.loads(pickle.dumps(again))(x, fs), result)


@pytest.mark.parametrize("seed", range(35))
def test_threads_that_divide_one_clip_give_the_same(seed):
    """A coupled cochlea is divided only before costlier stages, hence the many trials."""
    draw = random.Random(seed)
    pipeline = bs.Pipeline.parse(
        f"{COCHLEAS[seed % 7]},{SYNAPSES[seed % 5]},{LAST_STAGES[seed % 3]}"
    )
    fs = draw.choice(RATES)
    x = sound_for(pipeline, round(0.01 * fs), draw.choice([0.05, PASCALS_AT_130_DB]))
    options = {"keep": all_outputs(pipeline, fs), "trials": 40, "seed": seed}
    alone = pipeline(x, fs, threads=1, **options)
    with on_threads(range(2, 4)):
        assert_same(pipeline(x, fs, threads=3, **options), alone)


@pytest.mark.parametrize("synapse", SYNAPSES)
@pytest.mark.parametrize("cochlea", COCHLEAS[::2] + COCHLEAS[5:6])
def test_the_loudest_peaks_that_are_admitted_give_finite_output(cochlea, synapse):
    pipeline = bs.Pipeline.parse(f"{cochlea},{synapse}", fs=100000)
    x = sound_for(pipeline, 4000, 0)
    x[..., 100:103] = 2000, 2000, -2000
    assert_well_formed(pipeline(x, 100000, keep=all_outputs(pipeline, 100000), channels=2, seed=0))


TAKE_A_RATE = ("zhang2001", "jackson", "bruce2018_generator", "carney2015", "population")


@pytest.mark.parametrize("name", _core.model_names())
def test_extreme_parameters_give_finite_output_or_are_refused(name):
    before = "gammatone_slaney:cf=300/4000," + "meddis1986," * (name in TAKE_A_RATE)
    head = (before if bs.Pipeline([MODELS[name]()]).ears == 0 else "") + name
    heads = {
        "zilany2014": [head + ":cf=300/4000"],
        "sumner2002": [head, head + ":release=quantal"],
        "carfac": [head + f":ihc={style}" for style in ("one_cap", "two_cap", "synapse")],
    }.get(name, [head])
    defaults = _core.Model(name, {}).settings
    numeric = [key for key, value in defaults.items() if not isinstance(value, str | bool)]
    draw, accepted = random.Random(name), 0
    for key in numeric:
        count = len(defaults[key]) if isinstance(defaults[key], list) else 1
        for value in draw.sample(EXTREMES, 8):
            spelling = f"{draw.choice(heads)}:{key}={'/'.join([str(value)] * count)}"
            try:
                pipeline = bs.Pipeline.parse(spelling)
                x = sound_for(pipeline, 400, PASCALS_AT_130_DB)
                result = pipeline(x, 48000, keep=all_outputs(pipeline, 48000), seed=0)
            except ValueError:
                continue
            assert_well_formed(result)
            accepted += 1
    assert accepted > 0


@pytest.mark.parametrize("seed", range(30))
def test_any_dictionary_and_solver_give_a_true_code(seed):
    draw = random.Random(seed)
    fs, length = draw.choice(RATES), draw.choice([2, 17, 64, 200])
    make = draw.choice([bs.Dictionary.gammatone, bs.Dictionary.compressive])
    dictionary = make(fs, draw.choice([1, 3, 17]), length, draw.randint(1, min(length, 12)))
    solver = [bs.LCA(snr_db=8), bs.PaperLCA(iterations=8), bs.MatchingPursuit(snr_db=5)][seed % 3]
    x = noise(draw.choice([0, 1, 150, 700, 700]), seed, draw.choice([0, 1e-6, 0.05, 60]))
    options = {"dictionary": dictionary, "solver": solver, "pad": draw.random() < 0.7}
    code = bs.encode(x, fs, **options)
    error = np.sum((code.decode().samples - x.astype(float)) ** 2)
    assert error == pytest.approx(np.sum(x**2.0) / 10 ** (code.snr_db / 10), rel=0.01, abs=1e-30)
    in_blocks = bs.encode_blocks(np.array_split(x, draw.randint(1, 9)), fs, **options)
    np.testing.assert_array_equal(in_blocks.dense(), code.dense())

    def live(blocks):
        encoder = bs.Encoder(dictionary, max(0.01, 2 * length / fs))
        return bs.Spikegram.concatenate([*map(encoder.process, blocks), encoder.flush()]).dense()

    np.testing.assert_array_equal(live(np.array_split(x, 11)), live([x]))


def test_a_mutated_spelling_is_read_or_refused():
    draw, accepted = random.Random(0), 0
    pieces = [*",:=/ .-+e019\0é\udce9", "nan", "inf", "1e400", "e30", "true", ""]
    for _ in range(3000):
        letters = list(",".join(map(draw.choice, (COCHLEAS, SYNAPSES, LAST_STAGES))))
        for _ in range(draw.randint(1, 2)):
            at = draw.randrange(len(letters))
            letters[at : at + draw.choice([0, 1, 4])] = [draw.choice(pieces)]
        with suppress(ValueError):
            pipeline = bs.Pipeline.parse("".join(letters))
            assert pickle.loads(pickle.dumps(pipeline)).models == pipeline.models
            accepted += 1
    assert accepted > 30
