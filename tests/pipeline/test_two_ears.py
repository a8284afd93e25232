"""The engine gives two ears to a cochlea that knows one."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import basilar as bs
from spike_support import from_dense
from support import assert_streams_exactly, noise

FS, CF = 100_000, np.geomspace(300, 6000, 19)
COCHLEAS = [
    bs.GammatoneSlaney(cf=CF),
    bs.GammatoneCooke(cf=CF),
    bs.Zilany2014(cf=CF),
    bs.Baumgarte(),
]
X = noise((2, 3000))


@pytest.mark.parametrize("options", [{}, {"channels": [2, 17]}, {"frames": bs.Frames(0.01)}])
@pytest.mark.parametrize("after", [[], [bs.Meddis1986()]])
@pytest.mark.parametrize("cochlea", COCHLEAS, ids=lambda model: model.name)
def test_each_ear_gives_what_it_gives_alone(cochlea, after, options, simd):
    both = bs.Pipeline([replace(cochlea, ears=2), *after], **options)
    alone = bs.Pipeline([cochlea, *after], **options)(X, FS)
    for name, output in both(X, FS).items():
        np.testing.assert_array_equal(output.values, alone[name].values, strict=True)
    assert_streams_exactly(both, X, FS, sizes=["random"])


def test_each_ear_has_its_own_audiogram():
    loss = bs.Audiogram([500, 4000], left=[10, 40], right=[0, 10])
    both = bs.Zilany2014(cf=[3000], audiogram=loss, ears=2)
    for ear, own in enumerate([loss.left, loss.right]):
        alone = bs.Zilany2014(cf=[3000], audiogram=own)
        np.testing.assert_array_equal(both(X, FS)["ihc"][ear], alone(X[ear], FS)["ihc"].values)
        assert both.hearing_loss(FS).ohc[ear] == alone.hearing_loss(FS).ohc


@pytest.mark.parametrize("keep", ["bm", "env"])
def test_each_ear_gets_its_own_gradient(keep):
    torch = pytest.importorskip("torch")
    x = torch.from_numpy(noise((3, 2, 3000))).requires_grad_()

    def gradient(ears, sound):
        bank = bs.GammatoneSlaney(cf=CF, ears=ears)
        module = bs.torch.PipelineModule(bank, FS, keep=keep, frames=bs.Frames(0.01))
        return torch.autograd.grad(module(sound).sum(), x)[0]

    assert torch.equal(gradient(2, x), gradient(1, x.reshape(6, -1)))


@pytest.mark.parametrize("cf", [[3000], [1000, 3000], [500, 1000, 3000]])
@pytest.mark.parametrize("name", ["cohc", "cihc"])
def test_each_ear_has_its_own_hair_cells(name, cf):
    for health in ([[1], [0.2]], np.linspace(0.1, 1, 2 * len(cf)).reshape(2, -1)):
        both = bs.Zilany2014(cf=cf, ears=2, **{name: health})(X, FS)
        again = bs.Pipeline.from_config(both.config)(X, FS)
        for ear in range(2):
            alone = bs.Zilany2014(cf=cf, **{name: health[ear]})(X[ear], FS)["ihc"].values
            np.testing.assert_array_equal(both["ihc"][ear], alone)
            np.testing.assert_array_equal(again["ihc"][ear], alone)


@pytest.mark.parametrize(
    "synapse",
    ["meddis1986,jackson", "sumner2002:release=quantal", "bruce2018", "zilany2014_synapse"],
)
def test_each_ear_has_its_own_random_numbers(synapse):
    nerve = bs.Pipeline.parse(f"gammatone_slaney:cf=500:ears=2,{synapse}")
    spikes = nerve(np.zeros((2, 50_000)), FS, trials=8, seed=0)["spikes"]
    left, right = (spikes.select(ear=ear).sample for ear in ("left", "right"))
    assert len(np.intersect1d(left, right)) < 0.05 * min(len(left), len(right))


def test_a_level_keeps_the_difference_between_the_ears(cli):
    bs.Sound([X[0], 0.1 * X[0]], FS).save("stereo.wav")
    bank = "gammatone_slaney:cf=1000:ears=2"
    assert cli("extract", "stereo.wav", "-m", bank, "--level", 70, "-o", "a.npz")[0] == 0
    stereo, ears = bs.load("stereo.wav", "all"), bs.Pipeline.parse(bank, level=70)
    outputs = [bs.Result.load("a.npz"), ears(stereo), ears(stereo.samples, FS), ears([stereo])[0]]
    for left, right in [
        *(out["bm"].values for out in outputs),
        *ears(stereo.samples[None], FS)["bm"].values,
    ]:
        assert left.std() / right.std() == pytest.approx(10, rel=1e-4)
    assert cli("plot", "a.npz", "-o", "a.svg", "--cmap", "viridis", "--vmax", 1)[0] == 0
    assert "right ear" in Path("a.svg").read_text()


@pytest.mark.parametrize("itd", [-0.0005, 0, 0.0003])
def test_the_cross_correlogram_peaks_at_the_time_difference(itd):
    hiss = bs.noise(60, 0.3, high_hz=2000, seed=0)
    sound = bs.Sound.stack([hiss.pad(before=max(0, -itd)), hiss.pad(before=max(0, itd))])
    nerve = bs.Pipeline([bs.Zilany2014(cf=[500, 700, 900], ears=2), bs.Bruce2018(fibers=50)])
    values, lags = bs.cross_correlogram(nerve(sound, seed=0)["spikes"], dt=0.0001)
    assert lags[values.mean(0).argmax()] == pytest.approx(itd)


@pytest.mark.parametrize("width", [1, 3])
def test_the_cross_correlogram_counts_every_pair(width):
    fired = np.random.default_rng(0).random((2, 2, 3, 4, 200)) < 0.1
    fired[:, 1, :, 3] = False
    spikes = from_dense(fired, 1000)
    values, lags = bs.cross_correlogram(spikes, width / 1000, 0.021)
    for channel, (left, right) in enumerate(fired.sum((0, 2)).swapaxes(0, 1)):
        pairs = np.correlate(right, left, "full")[199 - 21 - width // 2 : 199 + 22 + width // 2]
        by_chance = max(1, left.sum() * right.sum()) / 200
        np.testing.assert_allclose(values[channel], pairs.reshape(-1, width).mean(1) / by_chance)
    assert lags[[0, -1]] == pytest.approx([-0.021, 0.021])
    with pytest.raises(ValueError, match="two ears"):
        bs.cross_correlogram(spikes.select(ear=0))
