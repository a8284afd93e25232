"""Shards of format version 1, as they were first saved. Never write them anew."""

import numpy as np
import pytest

import basilar as bs
from support import ROOT

SAVED, WORDS = ROOT / "tests" / "saved_shards_v1", ROOT / "tests" / "saved_v1" / "words"
SOUNDS = {
    "no_bob": bs.load(WORDS / "no_bob.wav", start=0.01, end=0.04),
    "yes_ann": bs.load(WORDS / "yes_ann.wav"),
}


def test_codes_decode_as_well_as_they_did():
    codes = bs.OutputFolder(SAVED / "codes")
    assert {key: len(code) for key, code in codes.items()} == {"no_bob": 127, "yes_ann": 16}
    for key, code in codes.items():
        x = SOUNDS[key].samples
        assert code.dictionary == bs.Dictionary.load(WORDS.parent / "dictionary.npz")
        snr_db = 10 * np.log10(np.sum(x**2) / np.sum((x - code.decode().samples) ** 2))
        assert snr_db == pytest.approx(code.snr_db, abs=0.01)


def test_results_have_their_frames_spikes_and_pipeline():
    results = bs.OutputFolder(SAVED / "results")
    assert [len(result["spikes"]) for result in results.values()] == [14, 26]
    for key, result in results.items():
        again = bs.Pipeline.from_config(result.config)(SOUNDS[key])
        np.testing.assert_allclose(result["bm"], again["bm"], rtol=1e-3)
        assert (result["spikes"].fibers, result["spikes"].cf.tolist()) == (3, [500, 900])


def test_they_are_a_labelled_data_set(tmp_path):
    report = bs.write_shd(SAVED / "results", tmp_path / "words.h5")
    assert (report.classes, report.speakers, report.spikes) == (["no", "yes"], ["ann", "bob"], 40)
