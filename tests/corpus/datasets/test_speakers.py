"""Splits by speaker."""

import h5py
import pytest

import basilar as bs
from basilar.torch import FolderDataset
from dataset_support import PATTERN, nerve, write_corpus


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    root = tmp_path_factory.mktemp("corpus")
    bs.extract_corpus(write_corpus(root / "audio"), root / "out", nerve())
    return root / "out"


def test_the_parts_share_no_speaker_and_keep_their_numbers(folder):
    test = FolderDataset(folder, pattern=PATTERN, speakers=["bob", "zoë"])
    train = FolderDataset(folder, pattern=PATTERN, exclude_speakers=["bob", "zoë"])
    assert (test.classes, test.speakers) == (train.classes, train.speakers)
    assert [item[1:3] for item in test] == [(2, 2), (2, 1)]
    assert [item[1:3] for item in train] == [(1, 0), (0, 0), (1, 0)]
    assert len(FolderDataset(folder, pattern=PATTERN, speakers="ann", split="train")) == 2


@pytest.mark.parametrize(
    ("option", "speakers"), [("--speakers", [2, 1]), ("--exclude-speakers", [0, 0, 0])]
)
def test_the_command(folder, cli, tmp_path, option, speakers):
    cli("shd", folder, "-o", tmp_path / "a.h5", "--pattern", PATTERN, option, "bob, zoë")
    with h5py.File(tmp_path / "a.h5") as file:
        assert file["extra/speaker"][()].tolist() == speakers


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"exclude_speakers": ["Bob"]}, "no speaker 'Bob'; there are ann, bob, zoë"),
        ({"speakers": ["bob"], "split": "test"}, "no recording is left"),
        ({"speakers": ["bob"], "pattern": "{label}_*"}, "give a speaker column"),
    ],
)
def test_a_wrong_choice_is_refused(folder, options, cause):
    with pytest.raises(ValueError, match=cause):
        FolderDataset(folder, **{"pattern": PATTERN} | options)
