"""Whatever a file holds, reading it gives a result that works, or a ValueError that names it."""

import json
import shutil
from contextlib import suppress

import numpy as np
import pytest

import basilar as bs
from basilar.contrast.alignments import MasterLabels, read_alignment
from basilar.contrast.contrasts import parse_contrasts
from basilar.corpus.datasets.examples import read_examples
from basilar.corpus.datasets.labels import tags_from_table
from basilar.corpus.datasets.outputs import load_saved
from basilar.corpus.inputs import find_recordings
from basilar.pipeline.config import as_toml
from contrast_support import festival, htk, textgrid, timit
from eidos_support import model
from fuzz_support import (
    assert_read_or_refused,
    damaged_bytes,
    damaged_texts,
    edited_entries,
    edited_json,
)
from support import ROOT

pytestmark = pytest.mark.filterwarnings("ignore::basilar.HearingLossWarning")

SAVED = ROOT / "tests" / "saved_v1"
PHONES = [("pau", 0, 0.1), ("p", 0.1, 0.2), ("a", 0.2, 0.5)]
TOML = """level = 65
keep = ["rate"]
channels = [0, 1]
[source]
channel = 0
[frames]
hop = 0.005
log = true
[[models]]
name = "gammatone_slaney"
cf = [250, 500]
[[models]]
name = "meddis1986"
"""


def use_alignment(path):
    for phone in read_alignment(path, 16000, 0.5):
        assert -0.001 <= phone.start <= phone.end <= 0.6


def use_master_labels(path):
    master = MasterLabels(path)
    for name in master.entries:
        master.read(name, 16000, 0.5)


def use_audiogram(path):
    assert np.isfinite(bs.Audiogram.load(path).db).all()


def use_labels(path):
    tags = tags_from_table(path, {"a.wav": "/x/a.wav", "b.wav": "/x/b.wav"})
    assert tags["a.wav"].label and tags["b.wav"].label


def use_list(path):
    try:
        recordings = find_recordings(path)
    except ValueError as error:
        if "would both become" not in str(error):  # which names the two recordings
            raise
    else:
        assert not any(".." in recording.output.split("/") for recording in recordings)


def use_pipeline(path):
    pipeline = bs.Pipeline.load(path)
    with suppress(ValueError):
        pipeline(np.zeros(100), 16000)


TEXTS = {
    "festival.lab": (festival(PHONES), use_alignment),
    "htk.lab": (htk(PHONES), use_alignment),
    "timit.phn": (timit(PHONES), use_alignment),
    "a.TextGrid": (textgrid(PHONES), use_alignment),
    "all.mlf": (
        f'#!MLF!#\n"*/a.lab"\n{htk(PHONES)}.\n"*/b.lab"\n{htk(PHONES)}.\n',
        use_master_labels,
    ),
    "down.csv": ("frequency,left,right\n500,10,5\n1000,20,NA\n4000,45,30\n", use_audiogram),
    "across.csv": ("ear;0,5 kHz;4 kHz\nleft;10;45\nright;5;30\n", use_audiogram),
    "labels.csv": ("file,label,speaker,split\na.wav,1,01,train\nb.wav,2,02,test\n", use_labels),
    "list.txt": ('# words\nx/a.wav\n"b c.wav"\n', use_list),
    "wav.scp": ("a x/a.wav\nb b.wav\n", use_list),
    "ear.toml": (TOML, use_pipeline),
}


@pytest.mark.parametrize("name", TEXTS)
def test_text_files(name, tmp_path):
    text, use = TEXTS[name]
    assert_read_or_refused(use, tmp_path / name, damaged_texts(text, 400))


@pytest.mark.parametrize(
    "text",
    ["9" * 90_000 + "x", "1;" * 20_000 + "\n1;2" * 10_000, "a\n" + "-" * 90_000 + "x,y\n1,2\n3,4"],
    ids=["digits", "cells", "dashes"],
)
def test_a_long_file_that_is_no_audiogram_does_not_hang(text, tmp_path):
    (tmp_path / "a.csv").write_text(text)
    with pytest.raises(ValueError, match=r"a\.csv"):
        bs.Audiogram.load(tmp_path / "a.csv")


def test_contrasts():
    accepted = 0
    for text in damaged_texts("VOICED:en=p,f/b", 400):
        with suppress(ValueError):
            (contrast,) = parse_contrasts([text.decode(errors="surrogateescape")])
            assert set(contrast.classes("en", {"p", "f", "b"}).values()) == {False, True}
            accepted += 1
    assert accepted


def test_eidos_configurations(eidos, tmp_path):
    models = [
        model("CARFAC", "CarfacConfig", "car { erb_per_step: 2 } agc { num_stages: 2 }"),
        model("SUMNER_SYNAPSE_2002"),
        model("ZHANG_SPIKES_2001", "Zhang2001SpikeGeneratorConfig", "num_fibers: 2"),
    ]
    stimulus = "downsample_step: 2 apply_window_to_outputs: true frame_shift_sec: 0.01"
    text = "\n".join([f"config {{ {stimulus} }}", "pipeline {", *models, "}"])
    files = "--waveform_file", SAVED / "words/yes_ann.wav", "--output_file=out.npy"

    def use(path):
        if not eidos.run("--config_proto_file", path, *files):
            assert np.isfinite(np.load("out.npy")).all()
        elif "yes_ann.wav" not in eidos.errors:  # else it does not suit that sound
            raise ValueError(eidos.errors)

    assert_read_or_refused(use, tmp_path / "a.textproto", damaged_texts(text, 150))


def use_saved(path):
    opened = load_saved(path)
    repr(opened), opened._to_archive()
    if isinstance(opened, bs.Spikegram):
        assert np.isfinite(next(opened.decode_blocks(), 0)).all()
        return
    for output in opened.values():
        if isinstance(output, bs.Signal):
            assert np.isfinite(output.times).all() and isinstance(output.unit, str)
        elif isinstance(output, bs.SpikeTrains):
            assert np.isfinite(bs.mean_rate(output)).all()
    bs.Pipeline.load(path)
    as_toml(opened.config)


@pytest.mark.parametrize("name", ["result", "batch", "lca", "live", "dictionary"])
def test_edited_files(name, tmp_path):
    use = bs.Dictionary.load if name == "dictionary" else use_saved
    assert_read_or_refused(use, tmp_path / "a.npz", edited_entries(SAVED / f"{name}.npz", 2))


@pytest.mark.parametrize("name", ["result", "lca"])
def test_damage_never_changes_a_value(name, tmp_path):
    expected = load_saved(SAVED / f"{name}.npz")._to_archive()

    def use(path):
        _, meta, arrays = load_saved(path)._to_archive()
        assert meta == expected.meta
        np.testing.assert_equal(arrays, expected.arrays)

    whole = (SAVED / f"{name}.npz").read_bytes()
    assert_read_or_refused(use, tmp_path / "a.npz", damaged_bytes(whole, 300))


def test_checkpoints(tmp_path):
    from basilar.apps.training.examples import Example
    from basilar.apps.training.recipe import Recipe
    from basilar.apps.training.trainer import Trainer

    start = bs.Dictionary.load(SAVED / "dictionary.npz")
    examples = [Example("a", bs.load(SAVED / "words/yes_ann.wav").samples)]

    def use(path):
        trainer = Trainer(start, Recipe(bs.PaperLCA(0.003, 0.01, 16)), examples, examples)
        trainer.resume(path)
        list(trainer.run_epoch())
        assert all(type(value) is float for epoch in trainer.history for value in epoch[1:])

    assert_read_or_refused(use, tmp_path / "a.npz", edited_entries(SAVED / "checkpoint.npz", 1))


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(SAVED / "folder", tmp_path / "folder")


def rerun(path):
    pipeline = bs.Pipeline.parse("gammatone_slaney:cf=500/900,meddis1986,jackson:fibers=3")
    report = bs.extract_corpus(SAVED / "words", path.parent, pipeline)
    assert report.made + report.kept == 2


def test_manifests(folder):
    path = folder / "manifest.jsonl"
    text = path.read_text()
    contents = [*damaged_texts(text, 300), *edited_json(json.loads(text.splitlines()[0]), 13)]

    def use(path):
        found = read_examples(path.parent, None, None, None, None)
        assert all(type(each.key) is str and each.seconds >= 0 for each in found.examples)

    assert_read_or_refused(use, path, contents)


def test_a_folders_settings(folder):
    path = folder / "settings.json"
    contents = [*damaged_texts(path.read_text(), 30), *edited_json({"basilar": {"seed": 4}}, 13)]
    assert_read_or_refused(rerun, path, contents)


def test_an_output_with_a_damaged_stamp_is_kept_or_made_again(folder):
    path = folder / "yes_ann.npz"
    rerun(path)  # without its stamp, only its path tells that an output is of this corpus
    with np.load(path) as file:
        entries = dict(file)
    meta = json.loads(entries["meta"].item())
    for edited in edited_json({"stamp": meta.pop("stamp")}, 3):
        np.savez(path, **entries | {"meta": json.dumps(meta | json.loads(edited))})
        rerun(path)
        assert len(bs.SpikeTrains.load(path)) > 0
