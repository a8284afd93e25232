import numpy as np
import pytest

import basilar as bs
from basilar.reference import carney2015 as reference
from support import assert_same, assert_streams_exactly, golden, noise, on_threads

CELLS = ["nucleus", "enhanced", "suppressed"]
RATES = np.repeat(np.abs(noise((35, 40), rms=200)), 50, axis=-1)
CF = np.geomspace(200, 8000, 35)


def assert_close(actual, expected, tolerance):
    for cell in CELLS:
        assert np.abs(actual[cell] - expected[cell]).max() < tolerance * expected[cell].max()


def test_golden(simd):
    case = golden("carney2015", "modulated_small")
    assert_close(reference.carney2015(case["input"], case["fs"]), case, 1e-6)
    assert_close(bs.Carney2015()(case["input"], case["fs"], keep=CELLS), case, 1e-5)


@pytest.mark.parametrize("fs", [10_000, 44_100, 100_000])
@pytest.mark.parametrize("best", [16, 45, 125])
def test_matches_reference(best, fs, simd):
    expected = reference.carney2015(RATES, fs, best)
    assert_close(bs.Carney2015(best)(RATES, fs, keep=CELLS), expected, 1e-4)


@pytest.mark.parametrize(
    ("best", "peak", "dip"),
    [(16, (20, 100.0), (25, 13.2)), (45, (40, 96.6), (64, 19.9)), (125, (102, 132.6), (161, 25.1))],
)
def test_modulation_tuning_is_that_of_a_float64_implementation(best, peak, dip):
    rates = 4 * 2 ** (np.arange(4, 19) / 3)
    nerve = [bs.Zilany2014(cf=4000), bs.Zilany2014Synapse(noise=False)]
    sound = bs.modulated_tone(4000, 30, 1, modulation_hz=rates)
    out = bs.Pipeline([*nerve, bs.Carney2015(best)])(sound, keep=CELLS[1:])
    up, down = (out[cell].select(start=0.25).values.mean((1, 2)) for cell in CELLS[1:])
    assert (round(rates[up.argmax()]), up.max()) == pytest.approx(peak, abs=0.2)
    assert (round(rates[down.argmin()]), down.min()) == pytest.approx(dip, abs=0.2)


def test_a_steady_rate_gives_no_onset():
    out = bs.Carney2015()(np.full((1, 500), 100.0), 100_000, keep=CELLS)
    for cell, rate in zip(CELLS, (60, 0, 60), strict=True):
        np.testing.assert_allclose(out[cell].values, rate, atol=1e-4)


@pytest.mark.parametrize("cell", CELLS)
def test_each_constant_can_be_replaced(cell):
    own = reference.Cell(0.001, 0.003, 0, 2.5, 0.4)
    model = bs.Carney2015(**{f"{cell}_{name}": value for name, value in own._asdict().items()})
    paper = reference.carney2015(RATES, 20_000) | {"nerve": RATES.astype(float)}
    e, i = {"nucleus": ["nerve"] * 2, "enhanced": ["nucleus"] * 2}.get(cell, CELLS[:2])
    expected = reference.respond(own, paper[e], paper[i], 20_000)
    np.testing.assert_allclose(model(RATES, 20_000, keep=cell)[cell].values, expected, atol=0.01)


def test_blocks_threads_and_kept_outputs_change_no_bit(simd):
    cells = bs.Pipeline([bs.Carney2015()], cf=CF, keep=CELLS)
    assert_streams_exactly(cells, RATES, 100_000)
    whole = cells(RATES, 100_000, threads=1)
    with on_threads(2):
        assert_same(cells(RATES, 100_000, threads=2), whole)
    for cell in CELLS:
        np.testing.assert_array_equal(cells(RATES, 100_000, keep=cell)[cell], whole[cell])


@pytest.mark.parametrize(
    ("nerve", "source"),
    [
        ("carfac:ihc=synapse:ears=2", "carfac.rate"),
        ("gammatone_slaney:cf=500/900:ears=2,sumner2002:release=quantal", "rate"),
        ("zilany2014:cf=500/900:ears=2,bruce2018:fibers=1/1/1", "mean_rate"),
    ],
)
def test_each_fiber_of_any_rate_has_its_cells(nerve, source):
    chain = bs.Pipeline.parse(f"{nerve},carney2015")
    out = chain(noise((2, 1500)), 100_000, keep=[source, *CELLS], seed=0)
    assert out["enhanced"].dims == out[source].dims
    assert_close(out, reference.carney2015(out[source].values, 100_000), 1e-4)


def test_a_tuning_that_the_paper_lacks_is_refused():
    with pytest.raises(ValueError, match="16, 45 or 125"):
        bs.Carney2015(100)


@pytest.mark.parametrize("summed", [False, True])
@pytest.mark.parametrize("cell", CELLS)
def test_gradients_are_those_of_the_reference(cell, summed, simd):
    torch = pytest.importorskip("torch")
    fs, cochlea, steps = 16000, bs.Carfac(ihc="synapse"), np.eye(1200)
    x = torch.from_numpy(noise(len(steps))).requires_grad_()

    def respond(k, e, i):  # without its rectifier, a cell is a matrix
        earlier = np.maximum(np.arange(len(steps)) - round(k.delay * fs), 0)
        excite, inhibit = (torch.tensor(reference.alpha(steps, tau, fs)) for tau in k[:2])
        return torch.relu(k.gain_e * e @ excite - k.gain_i * (i @ inhibit)[..., earlier])

    nerve = bs.torch.PipelineModule(cochlea, fs, keep="rate")(x).double()
    nucleus = expected = respond(reference.NUCLEUS, nerve, nerve)
    for constants in [reference.ENHANCED, reference.SUPPRESSED][: CELLS.index(cell)]:
        expected = respond(constants[125], nucleus, expected)
    models, keep = [cochlea, bs.Carney2015()], cell
    if summed:
        survival = np.linspace(0, 1, nerve.shape[1])
        models, keep = [*models, bs.Population(input=cell, survival=survival)], None
        numbers = torch.tensor(np.outer([500, 350, 250], survival))
        expected = (numbers[..., None] * expected).sum((0, 1))[None]
    actual = bs.torch.PipelineModule(bs.Pipeline(models), fs, keep=keep)(x)
    weights = torch.from_numpy(noise(actual.shape, seed=1))
    ours, theirs = (torch.autograd.grad((weights * y).sum(), x)[0] for y in (actual, expected))
    assert (ours - theirs).norm() < 1e-3 * theirs.norm()
