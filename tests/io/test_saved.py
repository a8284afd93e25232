import io
import zipfile

import numpy as np
import pytest

import basilar as bs
from support import assert_same, noise


@pytest.fixture
def saved(tmp_path):
    bs.GammatoneSlaney(num_channels=4)(noise(500), 16000).save(tmp_path / "a.npz")
    return tmp_path / "a.npz"


def rewrite(path, **entries):
    with np.load(path) as file:
        np.savez(
            path,
            **{key: value for key, value in (dict(file) | entries).items() if value is not None},
        )


@pytest.mark.parametrize("shape", [0, 3000, (2, 3000)])
def test_a_result_comes_back_whole_and_can_be_recomputed(shape, tmp_path):
    x = noise(shape)
    pipeline = bs.Pipeline([bs.GammatoneCooke(cf=bs.erb_space(100, 3000, 9))], fs=22050)
    result = pipeline(x, 16000, keep=("env", "bm"), frames=bs.Frames(log=True), channels=3)
    result.save(tmp_path / "a.npz")
    back = bs.Result.load(tmp_path / "a.npz")
    assert_same(back, result)
    for label in ("fs", "cf", "unit", "start", "name"):
        np.testing.assert_array_equal(getattr(back["env"], label), getattr(result["env"], label))
    assert_same(bs.Pipeline.from_config(back.config)(x, back.config["input_fs"]), result)


def test_numpy_alone_reads_a_result(saved):
    with np.load(saved, allow_pickle=False) as file:
        assert file["format_version"] == 1
        assert file["gammatone_slaney.bm"].shape == (4, 500)
        assert file["gammatone_slaney.bm.cf"][0] == 50


@pytest.mark.parametrize(
    ("entries", "cause"),
    [
        ({"format_version": 2}, "upgrade basilar"),
        ({"format_version": None}, "not saved by basilar"),
        ({"kind": "spikegram"}, "holds a spikegram"),
        ({"meta": "{"}, "cannot open"),
        ({"meta": "[]"}, "cannot open"),
        ({"gammatone_slaney.bm": None}, "missing"),
        ({"gammatone_slaney.bm": np.zeros(3, np.float32)}, "malformed"),
        ({"gammatone_slaney.bm": np.array([{}])}, "pickle"),
    ],
)
def test_a_foreign_file_is_refused(entries, cause, saved):
    rewrite(saved, **entries)
    with pytest.raises(ValueError, match=cause):
        bs.Result.load(saved)


def test_a_damaged_file_is_refused(saved):
    data = saved.read_bytes()
    for damaged in (b"", data[:3000], data[:5000] + b"\xff\xff" + data[5002:]):
        saved.write_bytes(damaged)
        with pytest.raises(ValueError, match="damaged"):
            bs.Result.load(saved)


def test_an_array_that_claims_to_be_huge_is_not_allocated(saved):
    header = io.BytesIO()
    np.lib.format.write_array_header_1_0(
        header, {"descr": "<f4", "fortran_order": False, "shape": (10**6, 10**6)}
    )
    with zipfile.ZipFile(saved, "a") as file:
        file.writestr("huge.npy", header.getvalue())
    with pytest.raises(ValueError, match="claims the shape"):
        bs.Result.load(saved)


def test_an_entry_that_claims_less_than_it_holds_is_refused(saved):
    bs.GammatoneSlaney(cf=[500, 900])(noise(9000), 16000).save(saved)
    saved.write_bytes(saved.read_bytes().replace(b"(2, 9000)", b"(2, 1000)"))
    with pytest.raises(ValueError, match="holds more"):
        bs.Result.load(saved)


def test_a_damaged_table_of_contents_does_not_hide_the_last_entry(saved):
    data = bytearray(saved.read_bytes())
    before_last = data.rindex(b"PK\1\2", 0, data.rindex(b"PK\1\2"))
    data[before_last + 32] = 255  # its comment's length
    saved.write_bytes(data)
    with pytest.raises(ValueError, match="lost entries"):
        bs.Result.load(saved)


def test_a_file_that_numpy_compressed_or_reordered_opens(saved):
    expected = bs.Result.load(saved)
    with np.load(saved) as file:
        entries = dict(file) | {"gammatone_slaney.bm": np.asfortranarray(expected["bm"])}
    np.savez_compressed(saved, **entries)
    assert_same(bs.Result.load(saved), expected)


def test_a_failed_save_keeps_the_old_file(saved, monkeypatch):
    def disk_full(file, **arrays):
        file.write(b"half")
        raise OSError(28, "No space left on device")

    result, before = bs.Result.load(saved), saved.read_bytes()
    monkeypatch.setattr(np, "savez", disk_full)
    with pytest.raises(OSError, match=r"No space.*a\.npz"):
        result.save(saved)
    assert saved.read_bytes() == before
    assert list(saved.parent.iterdir()) == [saved]
