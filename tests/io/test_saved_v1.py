"""Files of format version 1, as the first release saved them. Never write them anew."""

import json
import shutil

import numpy as np
import pytest

import basilar as bs
from basilar.corpus.datasets.outputs import load_saved
from support import ROOT

SAVED = ROOT / "tests" / "saved_v1"
WORD = SAVED / "words" / "yes_ann.wav"
RESULTS = ["result", "batch", "image", "chain", "synapse", "folder/yes_ann"]
CODES = {"lca": 6, "paper": 54, "matching_pursuit": 15, "live": 15}
DICTIONARY = bs.Dictionary(8000, [400, 600, 1100], [1, 1.2, 1.4], [0, 0.5, -0.5], [4, 3, 4], 64, 4)

pytestmark = pytest.mark.filterwarnings("ignore::basilar.HearingLossWarning")


def entries(path):
    with np.load(path) as file:
        arrays = {name: file[name] for name in file if name not in ("format_version", "kind")}
    meta = json.loads(arrays.pop("meta").item())
    return {key: meta[key] for key in meta.keys() - {"made_by", "stamp"}}, arrays


def assert_holds(new, old):
    """Later versions may record more."""
    if isinstance(old, dict):
        for key in old:
            assert_holds(new[key], old[key])
    else:
        np.testing.assert_equal(new, old)


@pytest.mark.parametrize("name", [*RESULTS, "spikes", *CODES])
def test_nothing_is_lost_in_opening(name, tmp_path):
    load_saved(SAVED / f"{name}.npz").save(tmp_path / "again.npz")
    for new, old in zip(
        *map(entries, (tmp_path / "again.npz", SAVED / f"{name}.npz")), strict=True
    ):
        assert_holds(new, old)


@pytest.mark.parametrize("name", RESULTS)
def test_a_results_pipeline_still_runs(name):
    x = bs.load(WORD).samples
    saved, pipeline = bs.Result.load(SAVED / f"{name}.npz"), bs.Pipeline.load(SAVED / f"{name}.npz")
    again = pipeline(np.stack([x, x / 2]) if name in ("batch", "image") else x, 8000)
    assert list(again) == list(saved)
    for key, old in saved.items():
        if isinstance(old, bs.Signal):
            np.testing.assert_allclose(again[key], old, atol=2e-3 * abs(old).max())
        elif isinstance(old, bs.SpikeTrains):
            assert (
                again[key].bin(1, ("trial", "fiber")).shape == old.bin(1, ("trial", "fiber")).shape
            )
            np.testing.assert_allclose(again[key].cf, old.cf)


def test_spikes_alone():
    spikes = bs.SpikeTrains.load(SAVED / "spikes.npz")
    assert (len(spikes), spikes.fibers, spikes.trials, spikes.duration) == (49, 3, 2, 0.05)
    assert spikes.cf.tolist() == [500, 900]


@pytest.mark.parametrize("name", CODES)
def test_a_code_decodes_as_well_as_it_did(name):
    code, x = bs.Spikegram.load(SAVED / f"{name}.npz"), bs.load(WORD).samples
    assert (len(code), code.dictionary) == (CODES[name], DICTIONARY)
    snr_db = 10 * np.log10(np.sum(x**2) / np.sum((x - code.decode().samples) ** 2))
    assert snr_db == pytest.approx(code.snr_db, abs=0.01)


def test_dictionaries():
    assert bs.Dictionary.load(SAVED / "dictionary.npz") == DICTIONARY
    learned, (_, arrays) = bs.Dictionary.load(SAVED / "learned.npz"), entries(SAVED / "learned.npz")
    assert learned != DICTIONARY
    assert_holds(vars(learned), arrays)


def test_a_checkpoint_resumes(tmp_path):
    from basilar.apps.training.examples import Example
    from basilar.apps.training.recipe import Recipe
    from basilar.apps.training.trainer import Trainer

    examples = [Example("a", bs.load(WORD).samples)]
    recipe = Recipe(bs.PaperLCA(0.003, 0.01, 16), epochs=2)
    trainer = Trainer(DICTIONARY, recipe, examples, examples)
    trainer.resume(SAVED / "checkpoint.npz")
    trainer.save_checkpoint(tmp_path / "again.npz")
    for new, old in zip(
        *map(entries, (tmp_path / "again.npz", SAVED / "checkpoint.npz")), strict=True
    ):
        assert_holds(new, old)
    list(trainer.run_epoch())
    assert trainer.finished and trainer.best_epoch.number == 2


def test_an_output_folder_is_a_data_set_and_numbers_the_next_partition(tmp_path):
    import h5py

    shutil.copy(SAVED / "words_train.h5", tmp_path)
    bs.write_shd(SAVED / "folder", tmp_path / "words_test.h5", pattern="{label}_{speaker}")
    with h5py.File(tmp_path / "words_test.h5") as new, h5py.File(SAVED / "words_train.h5") as old:
        for name in "labels", "extra/keys", "extra/speaker", "spikes/times", "spikes/units":
            np.testing.assert_equal(list(new[name]), list(old[name]))


def test_a_rerun_into_an_output_folder_goes_on(tmp_path):
    folder = shutil.copytree(SAVED / "folder", tmp_path / "folder")
    pipeline = bs.Pipeline.parse("gammatone_slaney:cf=500/900,meddis1986,jackson:fibers=3")
    report = bs.extract_corpus(SAVED / "words", folder, pipeline)
    assert report.made + report.kept == 2
    assert bs.Result.load(folder / "no_bob.npz").seed == 4
