"""Named axes, and results in other programs' formats."""

import csv
import json
from pathlib import Path

import numpy as np
import pytest
import scipy.io

import basilar as bs
from support import ROOT, noise

pd = pytest.importorskip("pandas")
pytest.importorskip("xarray")

CHAIN = "zilany2014:cf=500/2000:ears=2,bruce2018:fibers=1/2/3"
SPEECH = ROOT / "examples/speech.flac"


@pytest.fixture(scope="module")
def result():
    keep = ["ihc", "mean_rate", "spikes"]
    return bs.Pipeline.parse(CHAIN)(noise((2, 4000)), 100_000, keep=keep, trials=2, seed=0)


def read_mat(path):
    return scipy.io.loadmat(path, simplify_cells=True)


@pytest.mark.parametrize(
    ("chain", "shape", "options", "leading"),
    [
        ("gammatone_slaney", (2,), {"frames": bs.Frames(0.01)}, "batch"),
        ("gammatone_slaney:ears=2", (2,), {"output_fs": 1000}, "ear"),
        ("carfac:ihc=synapse:ears=2", (2, 2), {"keep": "rate"}, "batch ear fiber"),
        ("gammatone_slaney:cf=900:ears=2,sai", (2,), {}, "ear lag"),
        ("zilany2014:cf=900,bruce2018", (), {"keep": "rate", "trials": 2}, "trial"),
        ("zilany2014:cf=900,bruce2018:fibers=2", (), {"keep": "rate"}, "fiber"),
        (CHAIN + ",carney2015", (2,), {"trials": 2}, "ear trial fiber"),
    ],
)
def test_dims_are_named_and_saved(chain, shape, options, leading, tmp_path):
    out = bs.Pipeline.parse(chain)(noise((*shape, 4000)), 100_000, **options)
    out.save(tmp_path / "a.npz")
    for (signal,) in (out.values(), bs.Result.load(tmp_path / "a.npz").values()):
        assert signal.dims == signal.to_xarray().dims == (*leading.split(), "channel", "time")
        assert signal.unit


def test_dims_of_binned_spikes_and_of_a_signal_as_input(result):
    counts = result["spikes"].bin(0.01, by=("trial", "fiber"))
    assert counts.dims == ("trial", "ear", "fiber", "channel", "time")
    assert bs.neurogram(result["spikes"]).dims == ("ear", "channel", "time")
    assert bs.Meddis1986()(result["ihc"])["rate"].dims == ("ear", "channel", "time")


def test_what_format_1_did_not_name_gets_generic_dims():
    signals = [
        output
        for name in ("batch", "image", "result")
        for output in bs.Result.load(ROOT / f"tests/saved_v1/{name}.npz").values()
        if isinstance(output, bs.Signal)
    ]
    assert {signal.dims for signal in signals} >= {("dim_0", "channel", "time")}
    for signal in signals:
        assert signal.to_xarray().shape == signal.shape
        assert ("lag" in signal.dims) == (signal.lags is not None)


def test_xarray_and_pandas_find_values_by_their_labels(result):
    rate = result["mean_rate"]
    array = rate.to_xarray()
    assert np.shares_memory(array.values, rate.values) and array.attrs["units"] == "spikes/s"
    np.testing.assert_array_equal(array.sel(ear="right", cf=2000), rate[1, :, :, 1])
    assert list(array.fiber_class) == ["low", "medium", "medium", "high", "high", "high"]
    np.testing.assert_array_equal(rate.to_pandas()["right", 0, 4, 2000], rate[1, 0, 4, 1])
    np.testing.assert_array_equal(rate.to_pandas().index, array.time)


def test_a_signal_is_selected_by_name_and_time(result):
    rate = result["mean_rate"]
    part = rate.select(ear="right", fiber=["low", "high"], channel=1, start=0.01, end=0.03)
    np.testing.assert_array_equal(part.values, rate[1:, :, [0, 3, 4, 5], 1:, 1000:3000])
    assert (part.start, list(part.cf), part.dims) == (0.01, [2000], rate.dims)
    assert list(part.fiber_classes) == ["low", "high", "high", "high"]
    with pytest.raises(ValueError, match="no axis 'lag'"):
        rate.select(lag=0)


@pytest.mark.parametrize(
    ("chain", "classes"),
    [
        ("zilany2014:cf=900,zilany2014_synapse:spont=100/0.1:fibers=2", "high high low low"),
        ("zilany2014:cf=900,bruce2018:fibers=1/0/1,jackson:fibers=2", "low low high high"),
        ("carfac:ihc=synapse,bruce2018_generator", "high medium low"),
        ("gammatone_slaney,sumner2002:fiber=l1:release=quantal:fibers=2", "low low"),
    ],
)
def test_fibers_are_selected_by_class(chain, classes, tmp_path):
    bs.Pipeline.parse(chain)(noise(9000, rms=0.5), 100_000, seed=0).save(tmp_path / "a.npz")
    spikes = bs.SpikeTrains.load(tmp_path / "a.npz")
    assert " ".join(spikes.fiber_classes) == classes
    low = spikes.select(fiber="low")
    by_index = spikes.select(fiber=[kind == "low" for kind in classes.split()])
    np.testing.assert_array_equal(low.events, by_index.events)
    with pytest.raises(ValueError, match="no fiber is 'high'; there are: low"):
        low.select(fiber="high")


def test_matlab_gets_every_output_with_its_labels(result, tmp_path):
    result.save(tmp_path / "a.mat")
    mat = read_mat(tmp_path / "a.mat")
    rate, spikes = mat["mean_rate"], mat["spikes"]
    np.testing.assert_array_equal(rate["values"], result["mean_rate"].values, strict=True)
    assert tuple(rate["dims"]) == result["mean_rate"].dims
    assert (rate["unit"], rate["fs"], list(rate["cf"])) == ("spikes/s", 100_000, [500, 2000])
    for name in ("times", "channel", "fiber", "ear", "trial", "fiber_classes", "trials"):
        np.testing.assert_array_equal(spikes[name], getattr(result["spikes"], name))
    assert json.loads(mat["config"]) == result.config


def test_matlab_tells_outputs_of_one_name_apart_and_holds_a_batch(tmp_path):
    chain = bs.Pipeline.parse("gammatone_slaney,meddis1986,jackson,population")
    out = chain(noise((3, 900)), 100_000, keep=["meddis1986.rate", "population.rate", "spikes"])
    out.save(tmp_path / "a.mat")
    mat = read_mat(tmp_path / "a.mat")
    assert mat["meddis1986_rate"]["values"].shape == (3, 64, 900)
    assert mat["population_rate"]["values"].shape == (3, 900)
    np.testing.assert_array_equal(mat["spikes"][2]["times"], out["spikes"][2].times)


def test_a_table_has_a_row_for_each_spike(result, tmp_path):
    spikes = result["spikes"]
    table = spikes.to_pandas()
    assert " ".join(table) == "time sample channel cf fiber fiber_class ear trial"
    np.testing.assert_array_equal(table.time, spikes.times)
    assert (table.fiber_class == "medium").sum() == len(spikes.select(fiber="medium")) > 0
    code = bs.encode(bs.tone(500, 60, fs=16000))
    for each in (spikes, code):
        each.save(tmp_path / "a.csv")
        read = pd.read_csv(tmp_path / "a.csv")
        pd.testing.assert_frame_equal(read, each.to_pandas(), check_dtype=False)
    spikes.select(end=0).save(tmp_path / "a.csv")
    assert (tmp_path / "a.csv").read_text().split() == [",".join(table)]


def test_what_a_format_cannot_hold_is_refused_and_nothing_is_written(result, tmp_path):
    with pytest.raises(ValueError, match="one output of spikes"):
        result.save(tmp_path / "a.csv")
    with pytest.raises(ValueError, match=r"must end in \.npz or \.mat or \.csv"):
        result.save(tmp_path / "a.xlsx")
    huge = bs.Signal(np.broadcast_to(np.float32(0), (1024, 2**19)), 1000)
    with pytest.raises(ValueError, match="at most 2 GB"):
        huge.save(tmp_path / "a.mat")
    assert not list(tmp_path.iterdir())


def test_the_commands_export_and_keep_foreign_files(cli):
    nerve = ["-m", "gammatone_slaney:cf=500/900,meddis1986,jackson", "--seed", 0]
    assert cli("extract", SPEECH, *nerve, "--keep", "rate,spikes", "-o", "all/a.npz")[0] == 0
    saved = bs.Result.load("all/a.npz")
    for _ in range(2):  # its own output is replaced
        assert cli("export", "all/a.npz", "--keep", "spikes", "-o", "a.csv")[0] == 0
        assert cli("extract", SPEECH, *nerve, "-o", "b.csv")[0] == 0
        assert cli("export", "all", "-o", "mat")[0] == 0
    with Path("a.csv").open(newline="") as file:
        assert [float(row["time"]) for row in csv.DictReader(file)] == list(saved["spikes"].times)
    assert Path("a.csv").read_bytes() == Path("b.csv").read_bytes()
    np.testing.assert_array_equal(read_mat("mat/a.mat")["rate"]["values"], saved["rate"].values)

    scipy.io.savemat("mine.mat", {"x": 1})
    Path("mine.csv").write_text("time,score\n1,2\n")
    for mine in map(Path, ("mine.mat", "mine.csv")):
        before = mine.read_bytes()
        for command in (["export", "all/a.npz", "--keep", "spikes"], ["extract", SPEECH, *nerve]):
            status, _, error = cli(*command, "-o", mine)
            assert status == 1 and "was not made by basilar" in error
        assert mine.read_bytes() == before


@pytest.mark.parametrize("command", [["extract", "--frames"], ["encode"]])
def test_a_command_keeps_the_mat_file_of_another_recording(cli, command):
    for name, hz in (("a.wav", 500), ("b.wav", 900)):
        bs.tone(hz, 60, 0.1, 16000).save(name)
    for _ in range(2):
        assert cli(*command, "a.wav", "-o", "x.mat")[0] == 0
    assert "a.wav, not from b.wav" in cli(*command, "b.wav", "-o", "x.mat")[2]
    assert cli(*command, "b.wav", "-o", "x.mat", "--overwrite")[0] == 0
    assert json.loads(read_mat("x.mat")["config"])["source"]["path"] == "b.wav"
