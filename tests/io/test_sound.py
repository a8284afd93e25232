import csv
import struct

import numpy as np
import pytest
import soundfile

import basilar as bs
from support import noise, shared

TONE = bs.Sound(0.5 * np.sin(2 * np.pi * 440 * np.arange(300_000) / 48000), 48000)


def test_wav_variants_read_as_listed():
    table = shared("audio/formats/expected.tsv")
    rows = list(csv.DictReader(table.read_text().splitlines(), delimiter="\t"))
    assert len(rows) == 32
    for row in rows:
        path = table.parent / row["path"]
        if row["frames"] == "-":
            with pytest.raises(ValueError, match="ambiguous"):
                bs.load(path)
            continue
        sound = bs.load(path, channel="all")
        x = sound.samples.astype(float)
        assert (sound.fs, *x.shape) == (int(row["rate"]), int(row["channels"]), int(row["frames"]))
        assert np.sqrt(np.mean(x**2)) == pytest.approx(float(row["rms"]), rel=1e-6)
        first = np.array(row["first_4_interleaved"].split(), float)
        np.testing.assert_allclose(x.T.ravel()[:4], first, rtol=1e-6)
        np.testing.assert_allclose(bs.load(path), x.mean(axis=0), rtol=1e-6, atol=1e-7)
        np.testing.assert_array_equal(bs.load(path, channel=len(x) - 1), x[-1])


@pytest.mark.parametrize(
    ("suffix", "error"),
    [
        ("wav", 0),
        ("WAV", 0),
        ("flac", 2e-7),
        ("aiff", 2e-7),
        ("ogg", 0.02),
        ("opus", 0.02),
        ("mp3", 0.02),
    ],
)
def test_formats_round_trip_under_any_name(suffix, error, tmp_path):
    path = tmp_path / "new folder" / f"café ünd 音.{suffix}"
    TONE.save(path)
    back = bs.load(str(path))
    assert (back.fs, len(back)) == (48000, len(TONE))
    assert np.std(back.samples - TONE.samples) <= error
    assert [file.name for file in path.parent.iterdir()] == [path.name]


def test_a_long_mp3_has_no_seams(tmp_path, monkeypatch):
    monkeypatch.setattr("basilar.io.audio_reader._BLOCK_SAMPLES", 100_000)
    bs.Sound(noise(600_000), 16000).save(tmp_path / "a.mp3")
    np.testing.assert_allclose(
        bs.load(tmp_path / "a.mp3"), soundfile.read(tmp_path / "a.mp3")[0], atol=1e-6
    )


def without_length_header(mp3):
    return mp3[mp3.find(mp3[:2], 100) :]


ID3V2 = b"ID3\3\0\0\0\1\0\0" + bytes(1 << 14)
ID3V1 = b"TAG" + b"title".ljust(125)


@pytest.mark.parametrize(
    ("before", "after"),
    [(b"", b""), (ID3V2, ID3V1), (b"", bytes(5000))],
    ids=["bare", "tagged", "padded"],
)
@pytest.mark.parametrize(
    ("mode", "fs", "quiet"),
    [("CONSTANT", 44100, 0), ("VARIABLE", 16000, 0), ("VARIABLE", 44100, 1)],
)
def test_an_mp3_with_no_length_header_is_read_whole(
    mode, fs, quiet, before, after, tmp_path, capfd
):
    path, x = tmp_path / "a.mp3", noise((2, 60_000))
    x[quiet] = 0  # the first frame's size then overstates or understates the others'
    soundfile.write(path, x.ravel(), fs, bitrate_mode=mode, compression_level=0.5)
    expected = bs.load(path).samples
    path.write_bytes(before + without_length_header(path.read_bytes()) + after)
    samples, delay = bs.load(path).samples, 1105  # which only the header tells of
    assert len(samples) < x.size + 3000
    np.testing.assert_allclose(samples[delay : delay + x.size], expected, atol=1e-6)
    assert capfd.readouterr().err == ""


def test_an_mp3_with_no_length_header_is_not_read_only_up_to_a_hole(tmp_path):
    path = tmp_path / "a.mp3"
    bs.Sound(noise(200_000), 16000).save(path)
    data = without_length_header(path.read_bytes())
    path.write_bytes(data[:20_000] + bytes(3000) + data[23_000:])
    with pytest.raises(ValueError, match="damaged"):
        bs.load(path)


def test_files_written_to_a_pipe_are_read_whole(tmp_path):
    wav, flac = tmp_path / "a.wav", tmp_path / "a.flac"
    TONE.save(wav, "PCM_16")
    data = bytearray(wav.read_bytes())
    data[4:8] = data[40:44] = struct.pack("<I", 2**32 - 1)
    wav.write_bytes(data)
    TONE.save(flac)
    data = bytearray(flac.read_bytes())
    data[22:26] = bytes(4)
    flac.write_bytes(data)
    assert len(bs.load(wav)) == len(bs.load(flac)) == len(TONE)


@pytest.mark.parametrize(
    ("suffix", "damage"),
    [
        ("flac", "cut"),
        ("ogg", "cut"),
        ("mp3", "cut"),
        ("aiff", "cut"),
        ("flac", "hole"),
        ("ogg", "hole"),
        ("mp3", "hole"),
    ],
)
def test_damage_is_an_error(suffix, damage, tmp_path, capfd):
    path = tmp_path / f"a.{suffix}"
    bs.Sound(noise(200_000), 16000).save(path)
    data = path.read_bytes()
    middle = len(data) // 2
    path.write_bytes(
        data[:middle] + (b"" if damage == "cut" else bytes(3000) + data[middle + 3000 :])
    )
    with pytest.raises(ValueError, match=rf"a\.{suffix}.*(damaged|cut short)"):
        bs.load(path)
    assert capfd.readouterr().err == ""


def test_what_is_no_sound_is_an_error(tmp_path):
    with pytest.raises(FileNotFoundError, match="missing"):
        bs.load(tmp_path / "missing.wav")
    with pytest.raises(IsADirectoryError):
        bs.load(tmp_path)
    for name, content, cause in [
        ("e.wav", b"", "empty"),
        ("t.wav", b"words " * 99, "not audio"),
        ("r.raw", bytes(99), "not audio"),
        ("h.wav", b"RIFF\0\0\0\0WAVEfmt ", "damaged"),
    ]:
        (tmp_path / name).write_bytes(content)
        with pytest.raises(ValueError, match=cause):
            bs.load(tmp_path / name)
    soundfile.write(tmp_path / "nan.wav", [0, 0, np.nan], 8000, "FLOAT")
    with pytest.raises(ValueError, match="sample 2 is NaN"):
        bs.load(tmp_path / "nan.wav")
    with pytest.raises(ValueError, match="1 channel"):
        bs.load(tmp_path / "nan.wav", channel=1)


@pytest.mark.parametrize("samples", [0, 1])
def test_the_shortest_sounds_round_trip(samples, tmp_path):
    bs.Sound(noise(samples), 8000).save(tmp_path / "a.wav")
    np.testing.assert_array_equal(bs.load(tmp_path / "a.wav").samples, noise(samples), strict=True)


def test_saving_never_clips_and_leaves_nothing_half_done(tmp_path):
    loud = bs.Sound([[0.5, -3.0], [1.0, 0.0]], 8000)
    loud.save(tmp_path / "a.wav")
    for name, subtype in [("a.wav", "PCM_16"), ("b.flac", None), ("c.ogg", None)]:
        with pytest.raises(ValueError, match="would clip"):
            loud.save(tmp_path / name, subtype)
    with pytest.raises(ValueError, match="must end in"):
        loud.save(tmp_path / "a.txt")
    np.testing.assert_array_equal(bs.load(tmp_path / "a.wav", "all"), loud)
    assert [file.name for file in tmp_path.iterdir()] == ["a.wav"]
    bs.Sound([1.0, -1.0], 8000).save(tmp_path / "full.flac")
    np.testing.assert_allclose(bs.load(tmp_path / "full.flac"), [1, -1], atol=2e-7)


def test_levels_are_db_spl():
    assert bs.Sound([1.0, -1.0] * 4, 8000).level == pytest.approx(93.98, abs=0.005)
    scaled = bs.Sound(noise(5000), 8000).at_level(60)
    assert scaled.samples.std(dtype=float) == pytest.approx(0.02, rel=1e-6)
    assert not bs.Sound(np.zeros(9), 8000).at_level(60).samples.any()
    with pytest.raises(ValueError, match="NaN"):
        bs.Sound([np.nan], 8000).at_level(60)
    with pytest.raises(ValueError, match="level"):
        TONE.at_level(float("nan"))
