"""Kaldi data folders and WebDataset tar files as inputs."""

import io
import tarfile
from pathlib import Path

import pytest

import basilar as bs
from basilar.corpus.inputs import find_recordings
from basilar.io.audio_reader import AudioReader
from corpus_support import BANK, kaldi_folder, record, snapshot, statuses
from support import assert_same

SEGMENTS = {
    "yes_ann_late": ("a", 1.5, -1),
    "no_ann_early": ("a", 0.10003, 0.7),
    "no_ann_inside": ("a", 0.2, 0.3),
    "yes_ann_across": ("a", 0.6, 1.6),
    "yes_bob_over": ("b", 1.25, 2.01),
}


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def counts(inputs, **options):
    report = bs.extract_corpus(inputs, "out", BANK, **options)
    return report.made, report.kept


@pytest.mark.parametrize("suffix", ["wav", "flac", "opus", "mp3"])
@pytest.mark.parametrize("held", [6000, 2**23])
def test_each_segment_is_a_slice_of_its_recording(suffix, held, monkeypatch):
    monkeypatch.setattr("basilar.io.audio_reader._BLOCK_SAMPLES", 3000)
    monkeypatch.setattr("basilar.corpus.segments._MAX_HELD_SAMPLES", held)
    kaldi_folder("data", SEGMENTS, suffix)
    pipeline = bs.Pipeline([bs.GammatoneSlaney(num_channels=2)], level=60)
    assert bs.extract_corpus("data", "out", pipeline).made == 5
    for key, saved in bs.OutputFolder("out").items():
        name, start, end = SEGMENTS[key]
        whole = bs.load(f"data/{name}.{suffix}").samples
        part = whole[round(start * 16000) : None if end < 0 else round(end * 16000)]
        assert_same(saved, pipeline(part, 16000))
    entry = bs.read_manifest("out")[-1]
    assert (entry["label"], entry["speaker"], entry["seconds"]) == ("yes", "bob", 0.75)


@pytest.mark.parametrize("suffix", ["flac", "mp3"])
def test_a_recording_is_decoded_once_for_all_its_segments(suffix, monkeypatch):
    kaldi_folder("data", {f"x_y_{i}": ("a", i / 10, (i + 1) / 10) for i in range(200)}, suffix, 20)
    decode, stretches = AudioReader._decode, []

    def counted(self, audio, first, stop, *more):
        stretches.append(stop - first if audio.seek else stop)
        return decode(self, audio, first, stop, *more)

    monkeypatch.setattr(AudioReader, "_decode", counted)
    assert counts("data", shards=True) == (200, 0)
    assert sum(stretches) == 20 * 16000


def test_only_the_segments_that_are_damaged_or_outside_fail():
    kaldi_folder("data", SEGMENTS | {"no_bob_after": ("b", 2, 2.2), "no_bob_long": ("b", 1, 9)})
    with Path("data/a.flac").open("r+b") as file:
        file.seek(Path("data/a.flac").stat().st_size * 9 // 16)
        file.write(bytes(50))
    failed = bs.extract_corpus("data", "out", BANK).failed
    causes = {name.split()[0]: error for name, error in failed.items()}
    assert sorted(causes) == ["no_bob_after", "no_bob_long", "yes_ann_across"]
    assert "damaged" in causes["yes_ann_across"] and "2 s long" in causes["no_bob_long"]


@pytest.mark.parametrize("shards", [False, True])
def test_a_rerun_follows_the_tables(shards):
    kaldi_folder("data", SEGMENTS)
    assert counts("data", shards=shards) == (5, 0)
    assert counts("data/wav.scp", shards=shards) == (0, 5)
    edited = SEGMENTS | {"no_ann_inside": ("a", 0.2, 0.4), "no_bob_new": ("b", 0, 1)}
    del edited["yes_ann_late"]
    kaldi_folder("data", edited)
    assert counts("data", shards=shards) == (2, 3)
    assert list(statuses("out")) == sorted(edited)
    assert_same(
        bs.OutputFolder("out")["no_ann_inside"], BANK(bs.load("data/a.flac", start=0.2, end=0.4))
    )

    kaldi_folder("test", {"no_ann_test": ("a", 0, 1)})
    Path("test/wav.scp").write_text("a ../data/a.flac")
    assert counts("test", shards=shards) == (1, 0)
    assert len(statuses("out")) == 6


def test_tables_as_people_save_them():
    kaldi_folder("data", {"x_y": ("a", 0, 1), "z_y": ("b", 0, 1)})
    Path("data/segments").write_bytes(b"\xef\xbb\xbfx_y\ta  0 1e0 \r\n\r\n")
    Path("data/text").write_bytes("other one\rx_y  two\twörds ".encode())
    (found,) = find_recordings("data", left_out := [])
    assert (found.key, found.span[:2], found.label, found.speaker) == (
        "x_y",
        (0, 1),
        "two wörds",
        "y",
    )
    assert [Path(file).name for file in left_out] == ["b.flac"]
    Path("data/wav.scp").rename("data/whole.scp")
    assert [each.key for each in find_recordings("data/whole.scp")] == ["a", "b"]


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("segments", "x_y a 0,5 1", "line 1: expected"),
        ("segments", "x_y a 1 0.5", "from 1 to 0.5"),
        ("segments", "x_y a nan 1", "from nan"),
        ("segments", "x_y c 0 1", "no recording 'c'"),
        ("segments", "../x a 0 1", "cannot name"),
        ("segments", "x_y a 0 1\nx_y a 1 2", "both become"),
        ("segments", "", "segments is empty"),
        ("text", "x_y,yes", "no line for x_y"),
        ("text", "x_y yes\nx_y no", "line 2"),
        ("utt2spk", "x_y", "its speaker"),
        ("wav.scp", "a flac -dc a.flac |", "command"),
        ("wav.scp", "a a.flac\na b.flac", "two files"),
    ],
)
def test_a_bad_table_is_refused(name, text, cause):
    kaldi_folder("data", {"x_y": ("a", 0, 1)})
    Path("data", name).write_text(text)
    with pytest.raises(ValueError, match=cause):
        counts("data")
    assert not Path("out").exists()


def write_tar(path, members, mode="w"):
    Path(path).parent.mkdir(exist_ok=True)
    with tarfile.open(path, mode) as tar:
        for name, content in members.items():
            entry = tarfile.TarInfo(name)
            if isinstance(content, str):
                entry.type, entry.linkname, content = tarfile.SYMTYPE, content, b""
            entry.size = len(content)
            tar.addfile(entry, io.BytesIO(content))


def sound(seed, suffix="wav"):
    record(f"{seed}.{suffix}", seed)
    return Path(f"{seed}.{suffix}").read_bytes()


@pytest.mark.parametrize("shards", [False, True])
def test_the_members_of_tar_files_are_read_in_place(shards):
    sounds = {"x/a": sound(0, "flac"), "b.mix": sound(1), "0/c": sound(2, "mp3"), "1/c": sound(3)}
    first = {
        "./x/a.flac": sounds["x/a"],
        "./x/a.cls": b"7\n",
        "b.json": b'{"text": "two words", "speaker_id": 19}',
        "b.mix.wav": sounds["b.mix"],
        "c.mp3": sounds["0/c"],
        "linked.wav": "b.mix.wav",
        "outside.wav": "../0.flac",
        "README": b"",
    }
    write_tar("in/0.tar", first)
    write_tar("in/1.tar", second := {"c.wav": sounds["1/c"], "c.txt": b"yes", "d.wav": b"words"})
    before = set(snapshot())
    report = bs.extract_corpus("in", "out", BANK, shards=shards)
    assert {Path(name).parts[0] for name in snapshot().keys() - before} == {"out"}
    assert [name.split()[0] for name in report.failed] == ["d.wav"]
    assert [Path(name).name for name in report.left_out] == ["README", "outside.wav"]
    saved = bs.OutputFolder("out")
    for key, content in (sounds | {"linked": sounds["b.mix"]}).items():
        assert_same(saved[key], BANK(bs.load(content)))
    tags = {it["key"]: (it.get("label"), it.get("speaker")) for it in bs.read_manifest("out")}
    assert [tags[key] for key in ("x/a", "b.mix", "1/c")] == [
        ("7", None),
        ("two words", "19"),
        ("yes", None),
    ]
    write_tar("in/1.tar", {"e.wav": sound(5), **second})
    write_tar("in/0.tar", first | {"c.mp3": sound(6, "mp3")})
    assert counts(["in/0.tar", "in/1.tar"], shards=shards) == (2, 4)


def test_a_tar_file_is_read_whole_or_refused():
    write_tar("a.tar", {"a.wav": sound(0), "b.wav": sound(1)})
    write_tar("b.tar", {"c.wav": sound(2)})
    whole = Path("a.tar").read_bytes()
    Path("a.tar").write_bytes(whole + Path("b.tar").read_bytes())
    assert [each.key for each in find_recordings("a.tar")] == ["a", "b", "c"]
    second = whole.index(b"b.wav")
    for content in (b"", whole[:999], whole[:second], whole[: second + 9], whole + b"words",
                    whole.replace(b"b.wav", b"x.wav")):  # fmt: skip
        Path("a.tar").write_bytes(content)
        with pytest.raises(ValueError, match=r"cannot read .*a.tar"):
            find_recordings("a.tar")
    for name, members, cause in [
        ("c.tar", {"../a.wav": b""}, "cannot name"),
        ("c.tar", {"/a.wav": b""}, "cannot name"),
        ("c.tar", {"a.wav": b"", "a.json": b"{"}, "label of a"),
        ("c.tgz", {}, "decompress"),
    ]:
        write_tar(name, members)
        with pytest.raises(ValueError, match=cause):
            find_recordings(name)
