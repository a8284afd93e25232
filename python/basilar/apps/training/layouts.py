"""Which recordings of a folder are for learning, and which for testing."""

import unicodedata
from functools import partial
from pathlib import Path, PurePosixPath, PureWindowsPath

from basilar.corpus.inputs import find_recordings
from basilar.corpus.recording import Recording
from basilar.io.text import read_text

_PARTS = ("train", "test")


def find_split(
    inputs: list[Path], left_out: list[str] | None = None
) -> tuple[list[Recording], list[Recording]]:
    """The second list is empty where the layout does not say.

    The Heidelberg Digits have train_filenames.txt and test_filenames.txt beside or among their
    audio, of which the paper takes the English half. Folders named train and test also count.
    """
    recordings = find_recordings(inputs, left_out)
    if len(inputs) == 1:
        for folder in inputs[0], inputs[0].absolute().parent:
            lists = [folder / f"{part}_filenames.txt" for part in _PARTS]
            if all(path.is_file() for path in lists):
                train, test = (_listed(recordings, path) for path in lists)
                if train and test:
                    return train, test
    train, test = (
        [each for each in recordings if part in PurePosixPath(each.key.lower()).parent.parts]
        for part in _PARTS
    )
    test = sorted(set(test) - set(train))
    return (train, test) if train and test else (recordings, [])


def _listed(recordings: list[Recording], listing: Path) -> list[Recording]:
    nfc = partial(unicodedata.normalize, "NFC")  # macOS parts accents from their letters
    lines = (line.strip().strip('"') for line in nfc(read_text(listing)).splitlines())
    names = {PureWindowsPath(line).stem for line in lines if line}  # takes either slash
    if not names:
        raise ValueError(f"{listing} names no recordings")
    wanted = {name for name in names if name.startswith("lang-english")} or names
    return [each for each in recordings if PurePosixPath(nfc(each.key)).stem in wanted]
