"""Which row of a table of labels belongs to which recording, and which cells are no labels."""

import pytest

from basilar.corpus.datasets.labels import tags_from_table


@pytest.fixture
def labels(tmp_path):
    """The labels of the recordings `keys` below `root`, from rows such as "a.wav,yes"."""

    def read(rows, keys="a.wav b.wav", root="/new/w", header="file,label", **options):
        (tmp_path / "labels.csv").write_text("\n".join([header, *rows.split(" ")]), "utf-8")
        inputs = {key: f"{root}/{key}" for key in keys.split()}
        tags = tags_from_table(tmp_path / "labels.csv", inputs, **options)
        return [each.label for each in tags.values()]

    return read


@pytest.mark.parametrize(
    "marker",
    [
        "NA",
        "N/A",
        "nan",
        "NaN",
        "<NA>",
        "NULL",
        "None",
        "\\N",
        "?",
        "#N/A",
        "#DIV/0!",
        "#NV",
        "####",
    ],
)
@pytest.mark.parametrize("role", ["label", "speaker", "split"])
def test_a_missing_value_is_refused_in_any_column(labels, marker, role):
    cells = {"label": "y", "speaker": "ann", "split": "test"} | {role: marker}
    rows = f"y,ann,test,a.wav {','.join(cells.values())},b.wav"
    with pytest.raises(ValueError, match=f"line 3 has no {role} for b.wav"):
        labels(rows, header="label,speaker,split,file")


def test_words_and_declared_classes_are_not_missing(labels):
    assert labels("a.wav,na b.wav,none other.wav,NA") == ["na", "none"]
    assert labels("a.wav,null b.wav,eins", classes={"null", "eins"}) == ["null", "eins"]


@pytest.mark.parametrize(
    ("rows", "options"),
    [
        ("/old/disk/w/a.wav,1 /old/disk/w/b.wav,2", {}),
        ("/old/disk/x/a.wav,1 /old/disk/x/b.wav,2", {}),
        ("D:\\data\\a.wav,1 \\\\server\\data\\b.wav,2", {}),
        ("/old/a,1 b.wav,2", {}),
        ("corpus/w/a.wav,1 corpus/w/b.wav,2 #corpus/w/b.wav,3", {}),
        ("/old/v/a.wav,3 /old/w/a.wav,1 /old/w/b.wav,2 /old/v/b.wav,4", {}),
        ("/old/a.wav,1 /old/x/a.wav,2", {"keys": "a.wav x/a.wav"}),
        ("/old/y/a.wav,2 /old/x/a.wav,1 /old/z/a.wav,3", {"keys": "x/a.wav y/a.wav"}),
        ("/old/a.wav,1 /old/a.flac,2", {"keys": "a.wav a.flac"}),
        ("/old/w/a.wav,1 /old/w/b.wav,2", {"root": "C:\\new\\w"}),
    ],
)
def test_paths_under_another_root_match_by_their_ends(labels, rows, options):
    assert labels(rows, **options) == ["1", "2"]


@pytest.mark.parametrize(
    ("rows", "options", "cause"),
    [
        ("/x/a.wav,1 /y/a.wav,2 /x/b.wav,3", {}, "lines 2 and 3 could both mean a.wav"),
        ("/old/w/a.wav,1 /old/v/b.wav,2", {}, "no row names b.wav: line 3"),
        ("w/a.wav,1 /old/v/b.wav,2", {}, "no row names b.wav: line 3"),
        ("train/a.wav,1 train/b.wav,2", {}, "no row names a.wav: line 2"),
        ("/old/y/a.wav,1", {"keys": "x/a.wav"}, "no row names x/a.wav"),
        ("/old/aa.wav,1", {"keys": "a.wav"}, "no row names a.wav"),
        ("/old/a,1", {"keys": "a.wav a.flac"}, "line 2 could mean a.wav or a.flac"),
        ("a.wav,1 #REF!,2", {}, "no row names b.wav; line 3 has '#REF!'"),
        ('a.wav,"1 b.wav,2', {"keys": "a.wav"}, "quotation mark on line 2"),
    ],
)
def test_a_doubtful_match_is_refused(labels, rows, options, cause):
    with pytest.raises(ValueError, match=f"labels.csv: .*{cause}"):
        labels(rows, **options)


def test_a_path_that_leads_to_another_file_is_no_match(labels, tmp_path):
    for folder, content in {"test": "one", "copy": "one", "train": "two"}.items():
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "a.wav").write_text(content)
    options = {"keys": "a.wav", "root": tmp_path / "test"}
    assert labels(f"{tmp_path}/copy/a.wav,1", **options) == ["1"]
    with pytest.raises(ValueError, match=r"line 2 has .*train/a\.wav"):
        labels(f"{tmp_path}/train/a.wav,1", **options)
