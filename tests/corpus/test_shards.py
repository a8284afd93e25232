"""Shards hold what a file for each recording does, and keep the runner's promises."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import basilar as bs
from basilar.corpus import runner
from basilar.corpus.shards import store, writing
from corpus_support import BANK, Fatal, kaldi_folder, record, snapshot, statuses
from support import assert_same, noise, shared

LOG = bs.Pipeline(BANK.models, frames=bs.Frames(log=True))
NERVE = "gammatone_slaney:num_channels=4,meddis1986,jackson:fibers=5"
KEYS = [f"{('yes', 'no')[i % 2]}_{('ann', 'bob')[i // 10]}_{i}" for i in range(20)]


@pytest.fixture(autouse=True)
def corpora(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PYTHONPATH", os.pathsep.join(sys.path))
    kaldi_folder("data", {key: ("ab"[i % 2], i / 20, i / 15 + 0.1) for i, key in enumerate(KEYS)})
    for seed, name in enumerate(["train/a", "train/b", "train/c", "test/a", "more/x"]):
        record(f"{name}.wav", seed)


def counts(inputs, pipeline=BANK, **options):
    report = bs.extract_corpus(inputs, "out", pipeline, shards=True, **options)
    return report.made, report.kept


def keys_in(pattern="shard-*"):
    tables = map(pq.read_table, Path("out").glob(f"{pattern}.parquet"))
    return sorted(key for table in tables for key in table["key"].to_pylist())


def assert_same_outputs(folder, expected):
    ours, theirs = bs.OutputFolder(folder), bs.OutputFolder(expected)
    assert list(ours) == list(theirs)
    for key in theirs:
        (_, meta, arrays), (_, its_meta, its_arrays) = (
            it[key]._to_archive() for it in (ours, theirs)
        )
        assert (meta, arrays.keys()) == (its_meta, its_arrays.keys())
        for name, array in arrays.items():
            np.testing.assert_array_equal(array, its_arrays[name], strict=True)


@pytest.mark.parametrize(
    "command",
    [
        "extract --frames -m carfac",
        "extract -m gammatone_slaney:num_channels=3 --keep bm,env",
        f"extract -m {NERVE} --seed 1 --trials 2 --keep rate,spikes",
        "extract -m gammatone_slaney:num_channels=3,sai",
        "encode",
        "encode --solver paper --iterations 4 --trace",
    ],
)
def test_shards_hold_all_that_files_do(command, cli, monkeypatch):
    monkeypatch.setattr(writing, "GROUP_BYTES", 5000)
    for name, samples in {"offset": noise(9000) + 0.3, "empty": [], "silent": [0.0] * 99}.items():
        bs.Sound(np.float32(samples), 16000).save(f"train/{name} é.wav")
    assert cli(*command.split(), "train", "-o", "files")[0] == 0
    assert cli(*command.split(), "train", "-o", "out", "--shards")[0] == 0
    assert [path.name for path in Path("out").glob("*.parquet")] == ["shard-00000.parquet"]
    assert_same_outputs("out", "files")
    assert "6 up to date" in cli(*command.split(), "train", "-o", "out", "--shards")[1]


def test_two_ears_and_a_name_that_is_not_utf_8():
    name = os.fsdecode(b"\xff.wav") if sys.platform == "linux" else "a.wav"
    bs.Sound(noise((2, 3000)), 16000).save("two/a.wav")
    Path("two/a.wav").rename(f"two/{name}")
    ears = bs.Pipeline([bs.Carfac(ears=2)], frames=bs.Frames())
    assert [counts("two", ears) for _ in range(2)] == [(1, 0), (0, 1)]
    assert_same(bs.OutputFolder("out")[name], ears(bs.load(f"two/{name}", "all")))


def test_hugging_face_datasets_opens_them(tmp_path, monkeypatch):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    monkeypatch.setenv("HF_HOME", str(tmp_path / "home"))
    import datasets

    monkeypatch.setattr(store, "_SHARD_BYTES", 5000)
    counts("data", LOG, float16=True)
    bs.encode_corpus("data", "codes", shards=True)
    assert len(list(Path("out").glob("shard-*"))) > 1
    frames, codes = (
        datasets.Dataset.from_parquet(
            f"{folder}/shard-*.parquet", cache_dir=str(tmp_path / "cache")
        )
        for folder in ("out", "codes")
    )
    assert sorted(frames["key"]) == sorted(codes["key"]) == sorted(KEYS)
    for row in frames:
        assert row["key"].startswith(f"{row['label']}_{row['speaker']}_")
        expected = bs.OutputFolder("out")[row["key"]]["bm"].values
        np.testing.assert_array_equal(row["gammatone_slaney.bm"], expected)
    for row in codes:
        code = bs.OutputFolder("codes")[row["key"]]
        for name in ("channel", "sample", "amplitude"):
            assert row[name] == getattr(code, name).tolist() != []
    assert codes.data.schema.field("channel").type.value_type == pa.int16()


def test_float16_rounds_frames_and_refuses_what_it_would_lose(cli):
    counts("train", LOG, float16=True)
    exact = LOG(bs.load("train/a.wav"))["bm"].values
    saved = bs.OutputFolder("out")["a.wav"]["bm"].values
    np.testing.assert_array_equal(saved, exact.astype(np.float16).astype(np.float32), strict=True)
    assert counts("train", LOG) == (3, 0)
    bs.Sound(1e-7 * noise(3200), 16000).save("train/b.wav")
    status, out, errors = cli("extract", "train", "--frames", "--shards", "--float16", "-o", "out")
    assert (status, "2 made" in out, "b.wav: float16 cannot hold" in errors) == (1, True, True)
    assert "--shards" in cli("extract", "train", "--float16", "-o", "new")[2]
    assert "spikes" in cli("extract", "train", "-m", NERVE, "--shards", "--float16", "-o", "new")[2]
    assert not Path("new").exists()


def test_data_sets_pictures_and_sounds_come_from_shards(cli):
    import h5py
    import torch

    from basilar.torch import FolderDataset, collate

    bs.encode_corpus("data", "files")
    bs.encode_corpus("data", "out", shards=True)
    data, expected = FolderDataset("out"), FolderDataset("files", pattern="{label}_{speaker}_*")
    assert (data.classes, data.speakers) == (["no", "yes"], ["ann", "bob"])
    whole = collate(list(expected))
    for batch in torch.utils.data.DataLoader(data, 20, num_workers=1, collate_fn=collate):
        assert all(map(torch.equal, batch[:4], whole[:4])) and batch.keys == whole.keys
    for folder in ("out", "files"):
        assert cli("shd", folder, "-o", f"{folder}.h5")[0] == 0
        assert cli("decode", folder, "--key", KEYS[3], "-o", f"{folder}.wav")[0] == 0
        assert cli("plot", folder, "--key", KEYS[3], "-o", f"{folder}.svg")[0] == 0
    with h5py.File("out.h5") as ours, h5py.File("files.h5") as theirs:
        for name in ("labels", "extra/speaker", "spikes/times", "spikes/units"):
            np.testing.assert_equal(list(ours[name]), list(theirs[name]))
    np.testing.assert_array_equal(bs.load("out.wav"), bs.load("files.wav"))
    assert KEYS[3] in Path("out.svg").read_text()
    assert "the key gone" in cli("plot", "out/shard-00000.parquet", "--key=gone", "-o", "a.png")[2]


def test_a_rerun_leaves_one_row_for_each_recording_that_is_done():
    counts("train")
    first = snapshot("out")["out/shard-00000.parquet"]
    assert counts("more") == (1, 0)
    shutil.move("train", "moved")
    assert counts("moved") == (0, 3)
    assert snapshot("out")["out/shard-00000.parquet"] == first
    record("moved/a.wav", 9)
    Path("moved/b.wav").rename("b.wav")
    assert counts("moved") == (1, 1)
    assert (keys_in(), keys_in("unlisted-*")) == (["a.wav", "c.wav", "x.wav"], ["b.wav"])
    Path("b.wav").rename("moved/b.wav")
    assert counts("moved") == (0, 3)
    assert keys_in() == keys_in("*") == list(statuses("out"))
    for key, saved in bs.OutputFolder("out").items():
        assert_same(saved, BANK(bs.load(f"{'more' if key == 'x.wav' else 'moved'}/{key}")))

    assert bs.extract_corpus("moved", "out", LOG, shards=True).outdated == ["x.wav"]
    assert keys_in("unlisted-*") == ["x.wav"]
    assert counts("more", LOG) == (1, 0)
    assert keys_in() == keys_in("*") == list(statuses("out"))


def test_an_output_that_fills_a_shard_is_written_once(monkeypatch):
    monkeypatch.setattr(writing, "_SHARD_BY_ITSELF_BYTES", 2000)
    record("train/long.wav", seconds=2)
    assert counts("train") == (4, 0)
    assert pq.read_table("out/shard-00000.parquet")["key"].to_pylist() == ["long.wav"]
    assert keys_in() == keys_in("*") == list(statuses("out"))
    assert_same(bs.OutputFolder("out")["long.wav"], BANK(bs.load("train/long.wav")))


def test_a_new_label_reaches_its_row():
    counts("data")
    Path("data/text").write_text(Path("data/text").read_text().replace("_0 yes", "_0 maybe"))
    assert counts("data") == (1, 19)
    assert pq.read_table("out/shard-00001.parquet")["label"].to_pylist().count("maybe") == 1


def test_only_the_runs_own_rows_are_replaced():
    def assert_refused(cause, call, *arguments, **options):
        before = snapshot()
        with pytest.raises((ValueError, PermissionError), match=cause):
            call(*arguments, **options)
        assert snapshot() == before

    counts("train", progress=lambda _: assert_refused("another run", counts, "more"))
    bs.extract_corpus("train", "files", BANK)
    assert_refused("a.wav was made from", counts, "test")
    assert_refused("other settings", counts, "more", LOG)
    assert_refused("holds a pipeline result", bs.encode_corpus, "train", "out", shards=True)
    assert_refused("holds shards", bs.extract_corpus, "train", "out", BANK)
    assert_refused("not shards", bs.extract_corpus, "train", "files", BANK, shards=True)
    Path("out/shard-00000.parquet").chmod(0o444)
    assert_refused("read-only", counts, "train", LOG)
    Path("out/shard-00000.parquet").chmod(0o644)
    pq.write_table(pa.table({"mine": [1]}), "out/shard-00007.parquet")
    assert_refused("not saved by basilar", counts, "train")
    Path("out/shard-00007.parquet").rename("out/mine.parquet")
    record("fast/z.wav", fs=48000)
    assert bs.extract_corpus("fast", "out", BANK, shards=True).fs == 16000
    assert counts("test", overwrite=True) == (1, 0)
    assert keys_in() == ["a.wav", "b.wav", "c.wav", "z.wav"]
    assert Path("out/mine.parquet").exists()
    assert len(bs.extract_corpus("train", "files", BANK, shards=True, overwrite=True).dropped) == 3


def test_a_damaged_shard_is_refused_by_readers_and_made_again():
    counts("train")
    counts("more")
    shard = Path("out/shard-00000.parquet")
    whole = shard.read_bytes()
    values = pq.read_metadata(shard).row_group(0).column(3).data_page_offset + 200
    for content in (whole[:-99], whole[:values] + bytes(8) + whole[values + 8 :]):
        shard.write_bytes(content)
        with pytest.raises(ValueError, match=r"cannot open .*shard-00000"):
            bs.OutputFolder("out")["a.wav"]
    shard.write_bytes(whole[:-99])
    assert counts("train") == (3, 0)
    assert keys_in("*") == list(statuses("out"))
    assert Path(f"{shard}.damaged").read_bytes() == whole[:-99]


@pytest.mark.parametrize("at", ["part", "shard"])
def test_a_full_disk_loses_only_unfinished_work(at, monkeypatch):
    write, calls = writing.write_shard, []

    def filling(path, layout, run, tables, **options):
        def halfway():
            yield next(iter(tables))
            raise OSError(28, "No space left on device")

        calls.append(path)
        is_full = path.name.startswith(at) and len(calls) > 2
        write(path, layout, run, halfway() if is_full else tables, **options)

    with monkeypatch.context() as patch, pytest.raises(OSError, match="No space"):
        patch.setattr(writing, "write_shard", filling)
        counts("data")
    done = list(bs.OutputFolder("out"))
    assert keys_in("*") == done and (len(done) == 20 if at == "shard" else 2 <= len(done) < 20)
    assert counts("data") == (20 - len(done), len(done))
    assert keys_in() == keys_in("*") == sorted(KEYS)


@pytest.mark.parametrize("at", ["a part", "removing the parts"])
def test_a_killed_run_resumes(at):
    script = "import os, pathlib, basilar as bs; from corpus_support import BANK\n"
    if at == "a part":
        script += "stop = lambda report: report.made > 9 and os._exit(9)\n"
    else:
        script += "stop, unlink = None, pathlib.Path.unlink\n"
        script += "pathlib.Path.unlink = lambda path, **options: "
        script += "os._exit(9) if path.suffix == '.parquet' else unlink(path, **options)\n"
    script += "bs.extract_corpus('data', 'out', BANK, shards=True, progress=stop)"
    assert subprocess.run([sys.executable, "-c", script]).returncode == 9
    done = len(set(keys_in("*")))
    assert 10 <= done < 20 if at == "a part" else len(keys_in("*")) == 40
    assert counts("data") == (20 - done, done)
    assert keys_in() == keys_in("*") == sorted(KEYS)
    bs.extract_corpus("data", "files", BANK)
    assert_same_outputs("out", "files")


def test_a_dead_worker_fails_only_the_culprit(monkeypatch):
    monkeypatch.setattr(runner, "FILES_WORTH_PROCESSES", 0)
    record("train/fatal.wav")
    options = 2, None, None, False, {"float16": False}
    report = runner.run_corpus(Fatal(BANK, None), "train", "out", *options)
    assert [Path(path).name for path in report.failed] == ["fatal.wav"]
    assert keys_in() == keys_in("*") == ["a.wav", "b.wav", "c.wav"]


def test_dask_gives_the_same_values():
    from distributed import Client

    nerve = bs.Pipeline.parse(NERVE, seed=5)
    bs.extract_corpus("data", "files", nerve)
    options = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": 50}
    with Client(n_workers=2, threads_per_worker=1, **options) as client:
        assert counts("data", nerve, scheduler=client) == (20, 0)
    assert_same_outputs("out", "files")


def test_the_codes_of_3000_spoken_digits_take_under_8_mb(cli):
    assert "3000 made" in cli("encode", shared("audio/fsdd"), "--shards", "-o", "out")[1]
    assert sum(map(len, snapshot("out").values())) < 8e6
