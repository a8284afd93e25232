"""Pre-emphasis, automatic gain, PCEN, mean and variance normalisation, and deltas."""

from dataclasses import asdict

import librosa
import numpy as np
import pytest
import torch

import basilar as bs
from basilar.reference import frames as frames_reference
from basilar.reference import gammatone
from basilar.reference import normalize as reference
from basilar.torch import PipelineModule
from support import ROOT, assert_same, assert_streams_exactly, noise, on_threads, worst_rms_error

FS, CF = 8000, [300, 900, 2500]
BANK = bs.GammatoneSlaney(cf=CF)
SHORT = bs.Frames(0.004, 0.002)
SPEECH = bs.load(ROOT / "examples/speech.flac").resample(FS).at_level(65).samples
ON_FRAMES = [
    bs.Pcen(),
    bs.Pcen(0.03, gain=0.7, bias=10, power=0.25, floor=1e-3),
    bs.MeanVarianceNorm(),
    bs.MeanVarianceNorm(0.05, 0.1),
    bs.MeanVarianceNorm(0, 0.1, variance=False),
    bs.Deltas(),
    bs.Deltas(1, 3),
    bs.Deltas(2, 41),
]
ON_SOUND = [bs.PreEmphasis(0.9), bs.AutomaticGain(), bs.AutomaticGain(70, 0.02, max_gain_db=3)]


def by_reference(models, x, frames=SHORT):
    fs = FS
    for model in models:
        if model is BANK:
            bm = np.array([gammatone.slaney(ear, FS, CF).real for ear in np.atleast_2d(x)])
            x = frames_reference.frames(bm, FS, frames.length, frames.hop)[0]
            x, fs = np.log(x) if frames.log else x, 1 / frames.hop
            continue
        rate = () if model.name in ("pre_emphasis", "deltas") else (fs,)
        x = getattr(reference, model.name)(x, *rate, **asdict(model))
    return x


def only(result):
    (output,) = result.values()
    return output


def level_of(x):
    return 10 * np.log10(np.mean(np.square(x, dtype=float)) / 20e-6**2)


@pytest.mark.parametrize("model", ON_SOUND, ids=repr)
def test_a_stage_before_the_cochlea_follows_its_reference(model):
    x = SPEECH[:6000] + np.float32(0.01)
    assert worst_rms_error(model(x, FS)["sound"][0], by_reference([model], x)) < 1e-6
    assert_streams_exactly(bs.Pipeline([model, bs.Carfac(erb_step=2)]), x[:1500], FS)


@pytest.mark.parametrize("length", [40, 100, 10000])
@pytest.mark.parametrize("model", ON_FRAMES, ids=repr)
def test_a_stage_behind_frames_follows_its_reference(model, length, simd):
    x, pipeline = SPEECH[1500:][:length], bs.Pipeline([BANK, model], frames=SHORT)
    frames, actual = BANK(x, FS, frames=SHORT)["bm"], only(pipeline(x, FS))
    rate = () if model.name == "deltas" else (frames.fs,)
    expected = getattr(reference, model.name)(frames.values, *rate, **asdict(model))
    np.testing.assert_allclose(actual, expected, atol=1e-5 * np.abs(expected).max())
    assert (actual.fs, actual.start) == (frames.fs, frames.start)
    np.testing.assert_array_equal(only(model(frames)), actual)
    assert_streams_exactly(pipeline, x, FS, [7, "random"])


def test_pcen_and_deltas_are_those_of_librosa():
    frames = BANK(SPEECH, FS, frames=bs.Frames())["bm"].values.astype(float)
    step = (np.sqrt(1 + 4 * 40**2) - 1) / (2 * 40**2)
    expected = librosa.pcen(frames, sr=FS, hop_length=80, zi=(1 - step) * frames[:, :1])
    pcen = bs.Pipeline([BANK, bs.Pcen()])(SPEECH, FS)["pcen"]
    np.testing.assert_allclose(pcen, expected, rtol=1e-5, atol=1e-7)

    deltas = bs.Pipeline([BANK, bs.Deltas()])(SPEECH, FS)["deltas"]
    for order in (1, 2):
        expected = librosa.feature.delta(frames, order=order, mode="nearest")
        np.testing.assert_allclose(deltas[order], expected, atol=1e-8)


def test_a_clip_within_min_window_is_normalised_as_a_whole():
    frames = BANK(SPEECH, FS, frames=bs.Frames(log=True))["bm"]
    values = bs.MeanVarianceNorm(min_window=30)(frames)["normalized"].values
    np.testing.assert_allclose(values.mean(-1), 0, atol=1e-6)
    np.testing.assert_allclose(values.std(-1), 1, atol=1e-6)


@pytest.mark.parametrize("fs", [8000, 44100])
def test_automatic_gain_gives_every_level_the_same(fs):
    speech = bs.Sound(SPEECH, FS).resample(fs)
    # Before the first word it has only the silence to go by, and so the gain is at its limit.
    sounds = [bs.AutomaticGain()(speech.at_level(db))["sound"] for db in (45, 65, 100)]
    levels = [level_of(sound[:, fs // 4 :]) for sound in sounds]
    assert np.ptp(levels) < 0.5
    assert levels[1] == pytest.approx(65, abs=2.5)
    steady = bs.AutomaticGain(80)(noise(2 * fs), fs)["sound"]
    assert level_of(steady[:, fs:]) == pytest.approx(80, abs=0.2)


def test_automatic_gain_holds_through_a_pause_and_is_limited():
    x = noise(3 * FS) * np.repeat(np.float32([1, 0.003, 1]), FS)
    y = bs.AutomaticGain()(x, FS)["sound"][0]
    assert level_of(y[2 * FS - 800 : 2 * FS]) < 25
    assert level_of(y[2 * FS : 2 * FS + 800]) == pytest.approx(65, abs=1)
    faint = noise(FS, rms=1e-5)
    assert level_of(bs.AutomaticGain()(faint, FS)["sound"]) - level_of(faint) == pytest.approx(
        40, abs=0.1
    )


def test_two_ears_share_their_gain_and_nothing_else():
    x = np.stack([SPEECH[:4000], SPEECH[2000:6000] / 4])
    front, back = [bs.PreEmphasis(), bs.AutomaticGain()], [bs.Pcen(), bs.Deltas()]
    pipeline = bs.Pipeline([*front, bs.GammatoneSlaney(cf=CF, ears=2), *back])
    result = pipeline(x, FS, keep=["deltas", "automatic_gain.sound"])
    sound = result["sound"][:, 0]
    assert worst_rms_error(sound, by_reference(front, x)) < 1e-5
    for ear in range(2):
        alone = bs.Pipeline([BANK, *back])(sound[ear], FS)["deltas"]
        np.testing.assert_array_equal(result["deltas"][ear], alone)


WHOLE = "pre_emphasis,automatic_gain,gammatone_slaney,pcen,mean_variance_norm:min_window=0.1,deltas"


def test_a_whole_front_end_from_the_command_line_on_threads_and_thinned(cli, tmp_path):
    pipeline, path = bs.Pipeline.parse(WHOLE), ROOT / "examples/speech.flac"
    cli("extract", path, "-m", WHOLE, "--frame-hop", "0.005", "-o", tmp_path / "a.npz")
    saved, sound = bs.Result.load(tmp_path / "a.npz"), bs.load(path)
    assert (saved["deltas"].shape[:2], saved["deltas"].fs) == ((3, 64), 200)
    assert saved["deltas"].dims == ("derivative", "channel", "time")
    assert_same(bs.Pipeline.load(tmp_path / "a.npz")(sound), saved)
    assert_same(pipeline(sound, frames=bs.Frames(hop=0.005), threads=1), saved)
    with on_threads(2):
        assert_same(pipeline([sound, sound], frames=bs.Frames(hop=0.005), threads=2)[1], saved)
    thinned = pipeline(sound, frames=bs.Frames(hop=0.005), channels=[3, 40])["deltas"]
    np.testing.assert_array_equal(thinned, saved["deltas"][:, [3, 40]])


def test_silence_gives_zeros_and_finite_gradients():
    x = torch.zeros(2000, requires_grad=True)
    y = PipelineModule(bs.Pipeline.parse(WHOLE), FS)(x)
    y.sum().backward()
    assert not y.any()
    assert x.grad.isfinite().all()


@pytest.mark.parametrize(
    ("spelling", "options", "cause"),
    [
        ("gammatone_slaney,pcen", {"frames": bs.Frames(log=True)}, "without log"),
        ("gammatone_slaney,deltas,pcen", {}, "put it before deltas"),
        ("gammatone_slaney,pcen", {"output_fs": 1000}, "output_fs"),
        ("gammatone_slaney,deltas:width=4", {}, "odd"),
        ("gammatone_slaney,pcen,meddis1986", {}, "cannot follow"),
        ("pre_emphasis,pcen", {}, "between them: .*gammatone_slaney"),
    ],
)
def test_a_wrong_chain_is_refused(spelling, options, cause):
    with pytest.raises(ValueError, match=cause):
        bs.Pipeline.parse(spelling)(SPEECH, FS, **options)


def assert_gradient(pipeline, theirs, shape):
    """Along three directions, against central differences of the float64 reference."""
    x = noise(shape) * np.linspace(0.2, 1, np.atleast_1d(shape)[-1], dtype=np.float32)
    sound = torch.tensor(x, requires_grad=True)
    y = PipelineModule(pipeline, FS)(sound)
    weights = noise(tuple(y.shape), seed=1, rms=1)
    (y * torch.from_numpy(weights)).sum().backward()
    gradient = sound.grad.numpy().astype(float)
    for direction in (gradient / np.std(gradient), noise(shape, 2, 1), noise(shape, 3, 1)):
        up, down = (theirs(x + step * direction.astype(float)) for step in (1e-8, -1e-8))
        slope = np.sum(weights * (up - down).reshape(weights.shape)) / 2e-8
        error = abs(np.sum(gradient * direction) - slope)
        assert error < 1e-3 * np.linalg.norm(gradient)


@pytest.mark.parametrize("length", [100, 1030])
@pytest.mark.parametrize(
    "models",
    [
        *([model] for model in ON_SOUND),
        *([BANK, model] for model in ON_FRAMES),
        [*ON_SOUND[:2], BANK, bs.Pcen(), ON_FRAMES[3], bs.Deltas()],
        [BANK, bs.Deltas(1, 41), bs.MeanVarianceNorm(0.1)],
        [BANK, bs.MeanVarianceNorm(), bs.Deltas()],
    ],
    ids=lambda models: ",".join(repr(model) for model in models if model is not BANK),
)
def test_gradients(models, length, simd):
    pipeline = bs.Pipeline(models, frames=SHORT if BANK in models else None)
    assert_gradient(pipeline, lambda x: by_reference(models, x), length)


def test_gradients_through_log_frames_and_two_ears():
    models, frames = (
        [BANK, bs.MeanVarianceNorm(0.05), bs.Deltas()],
        bs.Frames(0.004, 0.002, log=True),
    )
    assert_gradient(
        bs.Pipeline(models, frames=frames), lambda x: by_reference(models, x, frames), 700
    )

    ears = bs.Pipeline([*ON_SOUND[:2], bs.GammatoneSlaney(cf=CF, ears=2), bs.Pcen()], frames=SHORT)

    def each_ear(x):
        return np.array([by_reference([BANK, bs.Pcen()], y) for y in by_reference(ON_SOUND[:2], x)])

    assert_gradient(ears, each_ear, (2, 700))
