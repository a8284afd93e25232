"""The quality of the Encoder's codes."""

import functools

import numpy as np
import pytest
from pystoi import stoi

import basilar as bs
from lca_support import golden_setting, snr_db, utterance, word
from live_support import encode_live
from support import noise, shared

FS = 16000
DICTIONARY = bs.Encoder(FS).dictionary


@functools.cache
def words_and_paper_codes():
    _, dictionary, solver = golden_setting("adapted_48k")
    clips = [bs.load(path).samples for path in sorted(shared("audio/digits/test").glob("*.flac"))]
    clips = [clip / np.linalg.norm(clip) for clip in clips]
    return clips, bs.encode(clips, 48000, dictionary=dictionary, solver=solver, threads=1)


@pytest.mark.parametrize("gain", [1, 0.01])
@pytest.mark.parametrize(("latency", "within_db"), [(0.04, 0.5), (0.03, 1)])
def test_nears_the_paper_with_half_the_spikes(latency, within_db, gain):
    clips, paper = words_and_paper_codes()
    ours = [encode_live(gain * clip, paper[0].dictionary, latency) for clip in clips]
    shortfall = np.mean([code.snr_db for code in paper]) - np.mean([code.snr_db for code in ours])
    assert shortfall <= within_db
    assert 2 * sum(map(len, ours)) <= sum(map(len, paper))


@pytest.mark.parametrize("goal", [6, 15, 20])
def test_reaches_an_snr(goal, simd):
    code = encode_live(np.tile(utterance(FS), 2), DICTIONARY, snr_db=goal)
    assert code.snr_db == pytest.approx(goal, abs=1)


@pytest.mark.parametrize("fs", [16000, 48000])
def test_the_default_cap_allows_a_high_goal(fs):
    for sound in utterance(fs), noise(fs):
        assert encode_live(sound, fs, snr_db=30).snr_db > 29
    assert len(encode_live(noise(3 * fs), fs, spike_rate=20000)) == pytest.approx(60000, rel=0.1)


@pytest.mark.parametrize("rate", [200, 2000])
def test_reaches_a_spike_rate(rate):
    for sound in np.tile(utterance(FS), 2), noise(4 * FS):
        code = encode_live(sound, DICTIONARY, spike_rate=rate)
        assert len(code) / code.duration == pytest.approx(rate, rel=0.1)


def test_no_spike_is_under_an_absolute_threshold():
    magnitudes = np.abs(encode_live(word(FS), DICTIONARY, threshold=0.05).amplitude)
    assert 0.05 < magnitudes.min() < 0.055


@pytest.mark.parametrize("options", [{}, {"snr_db": 12}, {"spike_rate": 1000}])
@pytest.mark.parametrize("gain", [2.0**-14, 2.0**20])
def test_the_level_only_scales_the_code(gain, options):
    code, scaled = (encode_live(g * word(FS), DICTIONARY, **options) for g in (1, gain))
    np.testing.assert_array_equal(scaled.dense(), gain * code.dense())


@pytest.mark.parametrize("options", [{}, {"snr_db": 15}])
@pytest.mark.parametrize("gains", [(1, 0.0316), (0.0316, 1)])
def test_a_word_does_not_starve_its_later_copy(gains, options):
    for sound in word(FS) * np.hanning(FS // 2), utterance(FS):
        first, second = (gain * sound for gain in gains)
        both = np.r_[first, np.zeros(3 * FS // 2), second]
        decoded = encode_live(both, DICTIONARY, **options).decode().samples
        assert snr_db(second, decoded[-len(second) :]) == pytest.approx(
            snr_db(first, decoded[: len(first)]), abs=1
        )


def test_hiss_before_speech_hardly_matters():
    alone = encode_live(utterance(FS), DICTIONARY)
    code = encode_live(np.r_[noise(2 * FS, rms=3e-5), utterance(FS)], DICTIONARY)
    assert snr_db(utterance(FS), code.decode().samples[2 * FS :]) == pytest.approx(
        alone.snr_db, abs=0.5
    )
    assert np.sum(code.sample >= 2 * FS) == pytest.approx(len(alone), rel=0.1)


def test_a_pause_stays_sparse():
    hiss = noise(5 * FS, rms=1e-3 * word(FS).std())
    code = encode_live(np.r_[word(FS), hiss], DICTIONARY)
    assert np.sum(code.sample > FS) < 0.05 * len(code)


@pytest.mark.parametrize("max_active", [1, 30, 300])
def test_the_cap_holds_before_any_goal(max_active, simd):
    code, freer = (
        encode_live(noise(FS // 4), DICTIONARY, threshold=1e-20, max_active=cap)
        for cap in (max_active, 2 * max_active)
    )
    hops = np.bincount((code.sample + 639) // 159)
    assert hops.max() <= max_active
    assert 0 < code.snr_db < freer.snr_db


@pytest.mark.parametrize(
    "options", [{}, {"snr_db": 100, "max_active": 10**6}, {"spike_rate": 1e300}, {"snr_db": 1e-9}]
)
def test_hard_sounds_never_diverge(options):
    time = np.arange(FS // 4) / FS
    clicks = (np.arange(len(time)) % 1000 == 0).astype(float)
    square = np.sign(np.sin(2 * np.pi * 110 * time))
    for sound in np.ones_like(time), clicks, square, 1e12 * square, 1e-30 * square:
        code = encode_live(sound, DICTIONARY, **options)
        assert np.linalg.norm(sound - code.decode().samples) <= 1.01 * np.linalg.norm(sound)


@pytest.mark.parametrize(("latency", "min_estoi"), [(0.04, 0.9), (0.01, 0.82)])
def test_keeps_the_speech_of_read_sentences(latency, min_estoi):
    paths = sorted(shared("audio/aligned/english/test").glob("*.flac"))[:10]
    paths += sorted(shared("audio/aligned/russian/test").glob("*.flac"))[:3]
    sounds = [bs.load(path).samples for path in paths]
    codes = [encode_live(sound, FS, latency, spike_rate=1000) for sound in sounds]
    pairs = zip(sounds, codes, strict=True)
    assert np.mean([stoi(x, code.decode().samples, FS, True) for x, code in pairs]) >= min_estoi
    assert sum(map(len, codes)) / sum(map(len, sounds)) * FS < 1100
