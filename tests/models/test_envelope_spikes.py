import h5py
import numpy as np
import pytest

import basilar as bs
from basilar.reference import envelope_spikes as reference
from support import ROOT, assert_same, assert_streams_exactly, noise, on_threads, shared

SPEECH = bs.load(ROOT / "examples/speech.flac").at_level(65)
EAR = bs.Pipeline.parse("gammatone_slaney:num_channels=16,envelope_spikes")
COCHLEAS = [
    "gammatone_slaney:num_channels=16",
    "gammatone_cooke:num_channels=70",
    "carfac",
    "zilany2014:num_channels=8",
    "baumgarte:num_sections=100",
]


def counts(spikes):
    """Of each channel, up to and with each sample."""
    fired = np.zeros((len(spikes.cf), spikes.samples))
    np.add.at(fired, (spikes.channel, spikes.sample), 1)
    assert fired.max(initial=0) <= 1
    return fired.cumsum(1)


@pytest.mark.parametrize(
    ("fs", "channels", "settings"),
    [
        (8000, 16, {}),
        (11025, 37, {"spike_rate": 3000, "threshold_db": 35}),
        (48000, 1, {"spike_rate": 100}),
        (4000, 3, {"spike_rate": 8000}),
    ],
)
def test_the_spikes_are_those_of_the_reference(fs, channels, settings, simd):
    bank = bs.GammatoneSlaney(num_channels=channels, low_hz=300)
    x = SPEECH.resample(fs).samples
    x = x + noise(len(x), rms=1e-3)
    result = bs.Pipeline([bank, bs.EnvelopeSpikes(**settings)])(x, fs, keep=["bm", "spikes"])
    potential = reference.potential(result["bm"], fs, result["bm"].cf, **settings)
    left = potential - counts(result["spikes"])[:, : potential.shape[1]]
    assert len(result["spikes"]) > 50
    assert left.min() > -0.005
    assert left.max() < 1.005
    assert_same(
        bs.EnvelopeSpikes(**settings)(result["bm"]), {"envelope_spikes.spikes": result["spikes"]}
    )


@pytest.mark.parametrize("length", [0, 19, 150, 4003])
def test_blocks_threads_and_neighbours_change_nothing(length, simd):
    x = SPEECH.samples[3000:][:length]
    assert_streams_exactly(EAR, x, 8000)
    assert EAR(x, 8000)["spikes"].samples == length
    with on_threads(range(1, 3)):
        assert_same(EAR([SPEECH.samples, x], 8000, threads=2)[1], EAR(x, 8000))


def test_each_ear_is_as_it_is_alone():
    x = np.stack([SPEECH.samples[:8000], SPEECH.samples[8000:16000]])
    ears = bs.Pipeline([bs.GammatoneSlaney(num_channels=16, ears=2), bs.EnvelopeSpikes()])
    assert_streams_exactly(ears, x, 16000, ["random"])
    for clip, bins in zip(x, ears(x, 16000)["spikes"].bin(0.001).values, strict=True):
        np.testing.assert_array_equal(bins, EAR(clip, 16000)["spikes"].bin(0.001).values)


@pytest.mark.parametrize("fs", [8000, 11025, 16000, 44100, 96000])
def test_a_stream_holds_back_under_30_ms_and_an_onset_fires_at_once(fs):
    stream = EAR.stream(fs)
    assert stream.latency <= 0.03
    x = np.concatenate([np.zeros(fs // 10, np.float32), noise(fs // 10)])
    given = taken = 0
    for block in np.array_split(x, 333):
        given, taken = given + stream.process(block)["spikes"].samples, taken + len(block)
        assert taken - given <= stream.latency * fs
    assert 0.0975 < EAR(x, fs)["spikes"].sample[0] / fs < 0.11


@pytest.mark.parametrize("cochlea", COCHLEAS)
def test_silence_gives_no_spike_and_steady_noise_soon_few(cochlea):
    pipeline = bs.Pipeline.parse(f"{cochlea},envelope_spikes")
    assert len(pipeline(np.zeros(4000), 16000)["spikes"]) == 0
    assert len(pipeline(noise(4000, rms=1e-5), 16000)["spikes"]) == 0
    spikes = pipeline(noise(3 * 16000), 16000)["spikes"]
    assert len(spikes.select(start=2)) < 50 < len(spikes)


def test_speech_still_comes_through_noise_that_has_settled():
    x = noise(3 * SPEECH.fs + len(SPEECH.samples), rms=SPEECH.samples.std() * 10**-0.5)
    x[3 * SPEECH.fs :] += SPEECH.samples
    noisy, clean = (
        spikes["spikes"].bin(0.05).values.sum(0) for spikes in (EAR(x, SPEECH.fs), EAR(SPEECH))
    )
    assert np.corrcoef(noisy[60:], clean)[0, 1] > 0.6


@pytest.fixture(scope="module")
def sentence():
    return bs.load(shared("audio/aligned/english/test/arctic_a0016.flac")).at_level(65)


def test_the_level_hardly_matters(sentence):
    quiet, usual, loud = (EAR(sentence.at_level(db))["spikes"].bin(0.1) for db in (45, 65, 85))
    for other in (quiet, loud):
        assert other.values.sum() == pytest.approx(usual.values.sum(), rel=0.05)
        assert np.corrcoef(other.values.ravel(), usual.values.ravel())[0, 1] > 0.95


@pytest.mark.parametrize("cochlea", COCHLEAS)
@pytest.mark.parametrize(("fs", "spike_rate"), [(8000, 500), (16000, 100), (48000, 4000)])
def test_speech_gives_about_the_spike_rate(cochlea, fs, spike_rate, sentence):
    pipeline = bs.Pipeline.parse(f"{cochlea},envelope_spikes:spike_rate={spike_rate}")
    rate = len(pipeline(sentence.resample(fs))["spikes"]) / sentence.duration
    assert 0.65 < rate / spike_rate < 1.25


def test_from_the_command_line_to_the_shd_layout(cli):
    SPEECH.save("words/yes_ann.wav")
    cli(
        "extract", "words", "-o", "spikes", "-m", "gammatone_slaney:num_channels=16,envelope_spikes"
    )
    cli("shd", "spikes", "-o", "words.h5", "--pattern", "{label}_{speaker}")
    expected = EAR(bs.load("words/yes_ann.wav"))["spikes"]
    with h5py.File("words.h5") as file:
        units = file["spikes/units"][0]
    np.testing.assert_array_equal(np.bincount(15 - units), np.bincount(expected.channel))


def test_its_channels_cannot_be_thinned():
    with pytest.raises(ValueError, match="act on each other"):
        EAR(SPEECH, channels=4)
