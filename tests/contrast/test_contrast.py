import csv
import shutil
from dataclasses import replace

import numpy as np
import pytest
import soundfile

import basilar as bs
from basilar.contrast import (
    CLASSIFIERS,
    CONTRASTS,
    FEATURES,
    PAPER_CLASSIFIERS,
    Classifier,
    Corpus,
    Features,
    Phone,
    run,
)
from basilar.contrast.cache import cache_frames, load_frames
from basilar.contrast.corpus import Utterance
from basilar.contrast.examples import choose_tokens, shuffled, undersample, window
from basilar.contrast.features import parse_features
from basilar.contrast.scores import Bootstrap, over_repeats, with_interval
from basilar.contrast.split import Split
from basilar.contrast.table import Cell, Table
from contrast_support import FS, htk, textgrid, write_language
from support import noise

QUICK = {"dnn": Classifier("dnn", epochs=1, min_steps=15)}


@pytest.fixture(scope="module")
def languages(tmp_path_factory):
    """They differ in sample rate, format, speakers and the spelling of /b/."""
    root = tmp_path_factory.mktemp("languages")
    speakers = [f"{speaker}/{n}" for speaker in "wxyz" for n in range(2)]
    return [
        write_language(root / "north", "abcdefgh", htk, times=3),
        write_language(
            root / "south", speakers, textgrid, seed=1, fs=22050, spelling={"b": "β"}, times=3
        ),
    ]


def quick(corpora, cache, **options):
    defaults = {"contrasts": "P-F", "features": "slaney@8", "classifiers": QUICK, "repeats": 1}
    return run(corpora, cache, **defaults | {"control": False, "threads": 1} | options)


def frames_of(features, path, cache):
    files = cache_frames(features.front_end(), "any", [str(path)], cache, 1)
    return load_frames(files[str(path)])


def test_the_command_makes_the_table(cli, languages, tmp_path):
    contrasts = ["-c", "P-F", "-c", "VOICED:so=p,f/β"]
    corpora = [languages[0], f"so={languages[1]}"]
    options = ["-f", "slaney@8", "--repeats", 1, "--no-control", "--threads", 1]
    status, out, err = cli("contrast", *corpora, "-o", "out", *contrasts, *options)
    assert (status, err) == (0, "")
    assert "so: 6 + 2 recordings, split by speaker" in out
    assert "VOICED: 36/18 tokens to train, 12/6 to test" in out
    assert "north-north north-so so-north so-so avg" in " ".join(out.split())
    with (tmp_path / "out/table.csv").open() as file:
        cells = list(csv.DictReader(file))
    assert len(cells) == 2 * 2 * 5
    assert {(cell["channels"], cell["model"]) for cell in cells} == {("8", "cnn"), ("8", "dnn")}
    assert max(float(cell["aoc"]) for cell in cells) < 10
    assert (tmp_path / "out/table.png").read_bytes().startswith(b"\x89PNG")
    # A rerun gets past its own table, to the first fault of its settings.
    assert "repeats" in cli("contrast", *corpora, "-o", "out", "--repeats", 0)[2]


def test_shuffled_labels_give_chance_and_the_average_is_of_all_pairs(languages, tmp_path):
    cells = quick(languages, tmp_path, control=True, repeats=8).cells
    true, control = cells[4], cells[9]
    assert (true.shuffled, true.train, control.shuffled, control.train) == (0, "avg", 1, "avg")
    assert true.high < 10
    assert 30 < control.low < 50 < control.high < 70
    assert control.aoc == pytest.approx(np.mean([cell.aoc for cell in cells[5:9]]))


def test_labels_that_swap_between_languages_are_all_wrong_across_them(languages, tmp_path):
    cells = quick(
        languages, tmp_path, contrasts="P-F:south=f/p", classifiers={"dnn": CLASSIFIERS["dnn"]}
    ).cells
    areas = {(cell.train, cell.test): cell.aoc for cell in cells}
    assert max(areas["north", "north"], areas["south", "south"]) < 5
    assert min(areas["north", "south"], areas["south", "north"]) > 95


def test_a_cell_depends_on_the_seed_but_not_on_threads_or_other_rows(languages, tmp_path, capfd):
    def control(corpora, **options):
        cells = quick(corpora, tmp_path, control=True, repeats=2, **options).cells
        return next(cell for cell in cells if cell.shuffled)

    alone = control(languages[0])
    assert control(languages, features=["slaney@8/4"], threads=2) == alone
    assert control(languages[0], seed=1) != alone
    assert capfd.readouterr() == ("", "")
    assert not list(tmp_path.glob(".*"))


def test_frames_are_cached_until_their_recording_changes(languages, tmp_path):
    corpus, cache = shutil.copytree(languages[0], tmp_path / "north"), tmp_path / "cache"

    def files(**options):
        quick(corpus, cache, **options)
        return {path.name: path.stat().st_mtime_ns for path in cache.rglob("*.npz")}

    first = files()
    assert len(first) == 8
    assert files(features="slaney@4", contrasts="VOICED") == first
    write_language(corpus, "c", htk, seed=9)
    assert {name for name, _ in files().items() - first.items()} == {"c.npz"}


@pytest.mark.parametrize(
    ("spelling", "channels"),
    [
        *zip(FEATURES, [39, 120, 64, 251, 65, 64, 16], strict=True),
        ("gammatone_cooke:num_channels=5,meddis1986", 5),
        ("gammatone_cooke:num_channels=5,meddis1986,jackson", 5),
    ],
)
def test_features_mark_a_sound_when_it_happens_at_any_level(tmp_path, spelling, channels):
    burst = noise(9600) * np.where(abs(np.arange(9600) - 4800) < 320, 1, 1e-4)
    burst /= 2 * abs(burst).max()
    soundfile.write(tmp_path / "loud.wav", burst, FS, "FLOAT")
    soundfile.write(tmp_path / "soft.wav", burst / 64, FS, "FLOAT")
    features = parse_features(spelling)
    loud, soft = (frames_of(features, tmp_path / f"{x}.wav", tmp_path) for x in ("loud", "soft"))
    assert (len(loud), loud.fs) == (channels, 100)
    statics = {"mfcc": 1, "mel": 40}.get(spelling, channels)
    assert loud.times[loud[:statics].mean(axis=0).argmax()] == pytest.approx(0.3, abs=0.025)
    if "jackson" not in spelling:  # each recording has its own random numbers
        np.testing.assert_allclose(soft, loud, atol=1e-3)


def test_a_preset_is_its_pipeline_at_16_khz_and_65_db(languages, tmp_path):
    path = languages[0] / "a.wav"
    expected = bs.Carfac()(bs.load(path), level=65, keep="bm", frames=bs.Frames(log=True))["bm"]
    np.testing.assert_allclose(frames_of(FEATURES["carfac"], path, tmp_path), expected, atol=1e-4)
    assert len(frames_of(FEATURES["carfac"], languages[1] / "w/0.wav", tmp_path)) == 65


def test_a_window_is_centred_and_padded():
    frames = bs.Signal(np.arange(100, dtype=np.float32)[None], 100, start=0.0125)
    np.testing.assert_array_equal(window(frames, 0.5075)[:, 0], np.arange(30, 70))
    np.testing.assert_array_equal(window(frames, 0.1075)[:, 0], [np.nan] * 10 + [*range(30)])
    np.testing.assert_array_equal(window(frames, 0.9075)[:, 0], [*range(70, 100)] + [np.nan] * 10)


def test_scaling_knows_only_the_chosen_examples_and_pads_with_zeros():
    from basilar.contrast.networks import Scaling

    examples = np.float32([[[1, 5], [np.nan] * 2], [[3, 5], [np.nan] * 2], [[12, 6], [2, 5]]])
    scaled = Scaling(examples, np.arange(2))(examples)[:, 0]
    assert scaled.tolist() == [[[-1, 0], [0, 0]], [[1, 0], [0, 0]], [[10, 1], [0, 0]]]


def test_long_phones_are_dropped():
    def tokens(*phones):
        part = [Utterance("a", "", (), frozenset(), [Phone(x, 1, 1 + y) for x, y in phones])]
        return choose_tokens(CONTRASTS["P-F"], "xx", Split(part, part, ""), np.random.default_rng())

    short = [("p", 0.4), ("p", 0.2), ("f", 0.1), ("f", 0.1)]
    train = tokens(*short, ("f", 0.41), ("a", 0.1))["train"]
    assert train.centres == pytest.approx([1.2, 1.1, 1.05, 1.05])
    assert train.positive.tolist() == [True, True, False, False]
    with pytest.raises(ValueError, match="xx has no tokens of the phone 'f' that last"):
        tokens(*short[:2], ("f", 0.41))
    with pytest.raises(ValueError, match=r"train part of xx has 1 token\(s\) of 'f'"):
        tokens(*short[:3])


def test_balancing_and_shuffling():
    rng, positive = np.random.default_rng(0), np.arange(100) < 20
    chosen = undersample(positive, rng)
    assert (len(set(chosen)), positive[chosen].sum()) == (40, 20)
    assert positive[undersample(positive, rng, 30)].tolist() == [True] * 20 + [False] * 30
    labels = shuffled(positive, rng)
    assert (labels[:20].sum(), labels[20:].sum()) == (10, 40)


def test_areas_are_scikit_learns_with_ties():
    from sklearn.metrics import roc_auc_score

    rng, positive = np.random.default_rng(0), np.arange(90) % 3 == 0
    scores, bootstrap = np.round(rng.normal(positive)), Bootstrap(positive, rng)
    expected = [roc_auc_score(positive, scores, sample_weight=w) for w in bootstrap.counts[:5]]
    assert expected[0] == roc_auc_score(positive, scores)
    np.testing.assert_allclose(bootstrap.areas(scores)[:5], 100 - 100 * np.array(expected))


def test_intervals_cover_the_true_area():
    rng, positive = np.random.default_rng(0), np.arange(150) < 75
    bootstrap, truth = Bootstrap(positive, rng), 23.975  # Φ(-1 / √2), for classes 1 σ apart
    areas = (over_repeats([bootstrap.areas(rng.normal(positive))], rng) for _ in range(200))
    covered = [low < truth < high for _, low, high in map(with_interval, areas)]
    assert 0.9 < np.mean(covered) < 0.99


def test_the_papers_networks(languages, tmp_path):
    from basilar.contrast.networks import build_network

    def weights(name):
        parameters = build_network(PAPER_CLASSIFIERS[name], 40, 64).parameters()
        return [tuple(weight.shape) for weight in parameters if weight.ndim > 1]

    assert weights("dnn") == [(200, 2560), (200, 200), (1, 200)]
    assert weights("cnn") == [(32, 1, 3, 3), (32, 32, 3, 3), (200, 32 * 9 * 16), (1, 200)]
    cells = quick(languages[0], tmp_path, classifiers=PAPER_CLASSIFIERS, features="slaney@3").cells
    assert [cell.aoc < 10 for cell in cells] == [True, True]


def test_divergence_is_an_error(languages, tmp_path):
    wild = {"dnn": replace(CLASSIFIERS["dnn"], learning_rate=1e30, min_steps=5)}
    with pytest.raises(ValueError, match="diverged"):
        quick(languages[0], tmp_path, classifiers=wild)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["-c", "VOICED"], "VOICED: south has no tokens of the phone 'b'"),
        (["-c", "P-F:west=p/f"], "labels for west, but the languages are north, south"),
        (["-f", "mffc"], "'mffc' is neither one of mfcc"),
        (["-f", "carfac@66"], "carfac: channels=66"),
        (["-f", "meddis1986"], "meddis1986 takes another model's output"),
        (["-f", "slaney"], "more than one feature set is named slaney"),
        (["--model", "svm"], "--model must be cnn or dnn"),
        (["--speaker", "north=^z"], "finds no speaker in a.wav"),
        (["--speaker", "north=("], "not a regular expression"),
        (["--alignments", "here"], "--alignments must start with north= or south="),
        (["--repeats", "0"], "repeats must be"),
        (["nowhere"], "nowhere is not a folder"),
    ],
)
def test_faults_are_named_before_any_work(cli, languages, tmp_path, options, cause):
    status, out, err = cli("contrast", *languages, "-o", "out", "-f", "slaney", *options)
    assert (status, out, err.count("\n")) == (1, "", 1)
    assert cause in err
    assert not (tmp_path / "out/cache").exists()


def test_a_pipeline_gives_one_output_every_10_ms(languages, tmp_path):
    for options, cause in [
        ({"keep": ("bm", "env")}, "keep one of"),
        ({"frames": bs.Frames(hop=0.02)}, "frame hop of 0.01"),
    ]:
        features = Features("mine", bs.Pipeline([bs.GammatoneSlaney()], **options))
        with pytest.raises(ValueError, match=f"mine: .*{cause}"):
            quick(Corpus(languages[0]), tmp_path, features=features)


def test_names_stay_text_in_the_table_and_its_picture(tmp_path):
    cell = Cell("a$^$", 2, 'x,"y"', False, "+VOICE", "=1+1", "e\rn", 1.0, 0.5, 2.0)
    table = Table([cell], [])
    table.save(tmp_path / "table.csv")
    with (tmp_path / "table.csv").open(newline="") as file:
        _, row = csv.reader(file)
    assert row[:7] == ["a$^$", "2", 'x,"y"', "False", "'+VOICE", "'=1+1", "e n"]
    Table([cell._replace(test="en")], []).plot().draw_without_rendering()
