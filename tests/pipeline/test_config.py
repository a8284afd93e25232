from pathlib import Path

import pytest

import basilar as bs
from basilar import _core
from basilar.pipeline.config import as_toml
from support import ROOT, assert_same, noise

SPEECH = ROOT / "examples/speech.flac"
TOML = """\
fs = 32000
level = 60
keep = ["bm", "spikes"]
seed = 3

[frames]
hop = 0.005

[[models]]
name = "gammatone_cooke"
cf = [250, 1000.5]

[[models]]
name = "meddis1986"
preset = "msr1990"

[[models]]
name = "jackson"
fibers = 3
"""
MODELS = [
    bs.GammatoneCooke(cf=[250, 1000.5]),
    bs.Meddis1986(preset="msr1990"),
    bs.Jackson(fibers=3),
]


@pytest.mark.parametrize("text", [TOML, "\ufeff" + TOML.replace("\n", " \r\n\r\n")])
def test_a_toml_file_is_a_pipeline(text, cli):
    Path("a.toml").write_bytes(text.encode())
    assert cli("extract", SPEECH, "-c", "a.toml", "--log", "-o", "a.npz")[0] == 0
    frames = bs.Frames(hop=0.005, log=True)
    expected = bs.Pipeline(MODELS, 32000)(
        bs.load(SPEECH).at_level(60), keep=("bm", "spikes"), frames=frames, seed=3
    )
    assert_same(bs.Result.load("a.npz"), expected)

    Path("again.toml").write_text(cli("config", "a.npz")[1])
    for config in ("again.toml", "a.npz"):
        cli("extract", SPEECH, "-c", config, "-o", "b.npz")
        assert_same(bs.Result.load("b.npz"), expected)


@pytest.mark.parametrize("name", _core.model_names())
def test_toml_holds_every_parameter(name, tmp_path):
    settings = _core.Model(name, {}).settings
    (tmp_path / "a.toml").write_text(as_toml({"models": [{"name": name, **settings}]}))
    assert bs.Pipeline.load(tmp_path / "a.toml").models[0]._native.settings == settings


@pytest.mark.parametrize(
    ("before", "after", "cause"),
    [
        ("level", "Level", "no setting 'Level'"),
        ("[frames]", "[Frames]", "no setting 'Frames'"),
        ("hop", "shift", "no setting 'shift'"),
        ("hop = 0.005", "hop = 0,005", "not valid TOML.*line 7"),
        ("hop = 0.005", 'hop = "5 ms"', "hop must be a number"),
        ("hop = 0.005", 'log = "no"', "log must be"),
        ("level = 60", 'level = "60"', "level must be a number"),
        ("fs = 32000", 'fs = "32k"', "sample rate"),
        ("seed = 3", "seed = 1.5", "seed"),
        ('name = "jackson"', "", "name = "),
        ("fibers", "fibres", "did you mean 'fibers'"),
        ("fibers = 3", "fibers = 3\nseed = 1", "no parameter 'seed'"),
        ("[250, 1000.5]", '[250, "high"]', "cf cannot be"),
    ],
)
def test_a_bad_file_names_the_cause(before, after, cause, tmp_path):
    (tmp_path / "a.toml").write_text(TOML.replace(before, after))
    with pytest.raises(ValueError, match=rf"a\.toml.*{cause}"):
        bs.Pipeline.load(tmp_path / "a.toml")


def test_level_scales_each_clip():
    batch, bank = noise((2, 500)) * [[1], [100]], bs.GammatoneSlaney(num_channels=2)
    for clip, row in zip(batch, bank(batch, 16000, level=50)["bm"], strict=True):
        assert (row == bank(bs.Sound(clip, 16000).at_level(50))["bm"]).all()
    with pytest.raises(ValueError, match="stream"):
        bank.stream(16000, level=50)
