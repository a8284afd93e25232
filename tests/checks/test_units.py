"""Numbers in the wrong unit are refused, and unusual ones in the right unit are not."""

import numpy as np
import pytest
import torch

import basilar as bs
from basilar import _core
from basilar.io.archive import write_archive
from basilar.torch import PipelineModule, gammachirp, lca
from cuda_support import bursts, slow_dictionary
from support import noise

FS = 16000
BANK = bs.GammatoneSlaney(cf=[500, 2000])
X = noise(1600)
PCM = (X * 2**15).astype(np.int32)


def streamed(stream, x):
    return [*map(stream.process, np.array_split(x, 8)), stream.flush()]


TAKE_SAMPLES = {
    "Sound": lambda x: bs.Sound(x, FS),
    "call": lambda x: BANK(x, FS),
    "batch": lambda x: BANK(np.stack([x, x]), FS),
    "list": lambda x: BANK([x, x[:900]], FS),
    "stream": lambda x: streamed(BANK.stream(FS), x),
    "encode": lambda x: bs.encode(x, FS),
    "encode_blocks": lambda x: bs.encode_blocks(np.array_split(x, 8), FS),
    "Encoder": lambda x: streamed(bs.Encoder(FS), x),
    "torch": lambda x: PipelineModule(BANK, FS)(torch.tensor(x)),
    "lengths": lambda x: PipelineModule(BANK, FS)(torch.tensor(np.stack([x, x])), [9, 1600]),
}


@pytest.mark.parametrize("take", TAKE_SAMPLES.values(), ids=TAKE_SAMPLES)
def test_short_values_in_int32(take):
    full_scale_24 = np.r_[PCM * 255, -(2**23), 2**23 - 1].astype(np.int32)
    for wrong in PCM, full_scale_24, (PCM + 2**15).astype(np.uint32):
        with pytest.raises(ValueError, match="24-bit values held in int32"):
            take(wrong)
    quiet_at_first = np.r_[PCM[:800], PCM[800:] * 60001]
    for right in quiet_at_first, PCM * 0, PCM << 8, np.sign(PCM) << 16:
        take(right)


def test_values_that_are_no_sound_are_not_pcm():
    counts = np.abs(PCM[None]) % 100
    expected = bs.Jackson()(counts.astype(float), FS, seed=0)["spikes"]
    np.testing.assert_array_equal(
        bs.Jackson()(counts, FS, seed=0)["spikes"].sample, expected.sample
    )


@pytest.mark.parametrize("level", [-26, -3])
def test_files_refuse_dbfs_before_any_work(cli, tmp_path, level):
    (tmp_path / "in").mkdir()
    bs.Sound(X, FS).save("in/a.wav")
    (tmp_path / "ear.toml").write_text(f'level = {level}\n[[models]]\nname = "carfac"')
    for command in (
        f"extract in/a.wav -o a.npz --level {level}",
        f"extract in -o out --level {level}",
        f"encode in/a.wav -o a.npz --level {level}",
        f"encode in -o out --level {level}",
        "extract in/a.wav -o a.npz --config ear.toml",
        "extract in -o out --config ear.toml",
    ):
        status, _, error = cli(*command.split())
        assert status != 0 and "dBFS" in error
    for call in (
        lambda: bs.extract_file("in/a.wav", BANK, level=level),
        lambda: bs.encode_file("in/a.wav", level=level),
        lambda: bs.extract_corpus("in", "out", bs.Pipeline([BANK], level=level)),
        lambda: bs.encode_corpus("in", "out", level=level),
    ):
        with pytest.raises(ValueError, match="dBFS"):
            call()
    assert not list(tmp_path.rglob("*.npz"))


def test_faint_stimuli_are_legal_but_dbfs_is_not():
    tone = bs.tone(1000, -26, ramp=0)
    assert tone.level == pytest.approx(-26) and tone.at_level(-40).level == pytest.approx(-40)
    assert bs.Carfac()(tone, level=-10).config["level"] == -10
    for call in (
        lambda: BANK(tone, level=-26),
        lambda: bs.Pipeline([BANK], level=-14),
        lambda: PipelineModule(BANK, FS, level=-26),
    ):
        with pytest.raises(ValueError, match="dBFS"):
            call()


TAKE_RATE = {
    "Sound": lambda fs: bs.Sound(X, fs),
    "resample": lambda fs: bs.Sound(X, FS).resample(fs),
    "call": lambda fs: bs.GammatoneSlaney(cf=[5])(X, fs),
    "resampled call": lambda fs: bs.Pipeline([BANK], FS)(X, fs, source_fs=FS),
    "working rate": lambda fs: bs.Pipeline([BANK], fs),
    "working_rate": lambda fs: bs.Pipeline([BANK]).working_rate(fs),
    "source_fs": lambda fs: bs.Pipeline([BANK], FS)(X, FS, source_fs=fs),
    "stream": lambda fs: bs.Carfac().stream(fs),
    "tone": lambda fs: bs.tone(1000, 60, fs=fs),
    "click": lambda fs: bs.click(60, fs=fs),
    "noise": lambda fs: bs.noise(60, fs=fs),
    "encode": lambda fs: bs.encode(X, fs),
    "encode with a dictionary": lambda fs: bs.encode(X, fs, dictionary=bs.Dictionary.wide(FS)),
    "encode_blocks": lambda fs: bs.encode_blocks([X], fs),
    "Encoder": bs.Encoder,
    "Decoder": bs.Decoder,
    "Dictionary": lambda fs: bs.Dictionary(fs, [5]),
    "Dictionary with a length": lambda fs: bs.Dictionary(fs, [500], length=64),
    "gammatone": lambda fs: bs.Dictionary.gammatone(fs, length=64),
    "compressive": bs.Dictionary.compressive,
    "wide": bs.Dictionary.wide,
    "speech": bs.Dictionary.speech,
    "PipelineModule": lambda fs: PipelineModule(BANK, fs),
    "gammachirp": lambda fs: gammachirp(fs, 500, 1, 0, 4, 64),
    "lca": lambda fs: lca(torch.tensor(X), torch.eye(2), 1, bs.LCA(), fs=fs),
}


@pytest.mark.parametrize("take", TAKE_RATE.values(), ids=TAKE_RATE)
def test_a_rate_in_khz_is_refused(take):
    for fs, meant in (16, 16000), (44.1, 44100), (384, 384000):
        with pytest.raises(ValueError, match=f"kHz, give {meant}$"):
            take(fs)


def test_the_core_refuses_khz_by_itself():
    options = _core.PipelineOptions()
    options.fs = 44.1
    with pytest.raises(ValueError, match="kHz"):
        _core.Pipeline(_core.parse_models("gammatone_slaney:cf=5"), options)


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("extract a.wav -o a.npz --fs 44.1", "kHz"),
        ("live a.wav --fs 16", "kHz"),
        ("train . -o a.npz --fs 16", "kHz"),
        ("extract a.wav -o a.npz --frame-length 25", "give 0.025"),
        ("extract . -o out --frame-hop 10", "give 0.01"),
    ],
)
def test_commands_name_the_unit(cli, command, cause):
    bs.Sound(X, FS).save("a.wav")
    status, _, error = cli(*command.split())
    assert status != 0 and cause in error


def test_slow_signals_are_legal(tmp_path):
    assert BANK(X, FS, output_fs=50)["bm"].shape == (2, 5)
    slow = bs.Zhang2001(s0=0.05, s1=0.05)
    assert len(slow(np.full((1, 1000), 20.0), 100, seed=0)["spikes"]) > 0
    code = bs.encode(bursts(900), 96, dictionary=slow_dictionary())
    code.save(tmp_path / "code.npz")
    bs.Spikegram.load(tmp_path / "code.npz").decode().save(tmp_path / "slow.wav")
    assert len(bs.load(tmp_path / "slow.wav").at_level(60).resample(960)) == 9000


@pytest.mark.parametrize("times", [{"length": 25}, {"hop": 10}, {"hop": 1}, {"length": 512}])
def test_frames_in_milliseconds_are_refused(times):
    with pytest.raises(ValueError, match=r"in seconds.*milliseconds"):
        bs.Frames(**times)
    with pytest.raises(ValueError, match="milliseconds"):
        bs.Pipeline.from_config({"models": [{"name": "carfac"}], "frames": times})


@pytest.mark.parametrize("times", [(25, 10), (4, 2)])
def test_both_times_in_milliseconds_are_refused_once_no_clip_has_a_frame(times):
    with pytest.raises(ValueError, match=r"shorter than a frame.*milliseconds"):
        BANK([X, X[:100]], FS, frames=bs.Frames(*times))


def test_a_long_recording_may_have_long_frames():
    steady = bs.tone(1000, 60, 31, fs=8000)
    frames = bs.GammatoneSlaney(cf=[1000])(
        [steady, steady.samples[:99]], 8000, frames=bs.Frames(10, 10)
    )
    np.testing.assert_allclose(frames[0]["bm"], [[0.02] * 3], rtol=1e-2)
    assert frames[1]["bm"].shape == (1, 0)


@pytest.mark.parametrize("frames", [bs.Frames(0.2), bs.Frames(1, 1), bs.Frames(3, 2)])
def test_a_clip_may_be_shorter_than_a_frame(frames):
    assert BANK(X, FS, frames=frames)["bm"].shape == (2, 0)


@pytest.mark.parametrize(
    ("setting", "cause"),
    [
        ({"level": -26.0}, "dBFS"),
        ({"fs": 44.1}, "kHz"),
        ({"source_fs": 44.1}, "kHz"),
        ({"frames": {"length": 25.0, "hop": 10.0}}, "milliseconds"),
    ],
)
def test_a_result_saved_with_such_settings_opens(cli, setting, cause):
    result = BANK(X, FS)
    write_archive("old.npz", *bs.Result(dict(result), result.config | setting)._to_archive())
    np.testing.assert_array_equal(bs.Result.load("old.npz")["bm"], result["bm"])
    assert cli("config", "old.npz")[0] == 0
    pipeline = bs.Pipeline.load("old.npz")
    with pytest.raises(ValueError, match=cause):
        pipeline(X, FS)
