"""Each module under PyTorch's tracers and compiler, and differentiated twice."""

import pytest
import torch
from torch.autograd import forward_ad
from torch.fx.experimental.proxy_tensor import make_fx

import basilar as bs
from basilar.torch import AdaptiveLCA, PipelineModule, collate, gammachirp, lca
from basilar.torch.dataset import Item
from dataset_support import FS, nerve
from support import noise

SMALL = bs.Dictionary.compressive(FS, 7, length=96, stride=4)


class Network(torch.nn.Module):
    """Has work for a compiler on both sides of the layer."""

    def __init__(self, layer):
        super().__init__()
        self.layer = layer

    def forward(self, x, lengths=None):
        out = self.layer(x * 2, lengths=lengths)
        return (out[0] if isinstance(out, tuple) else out) * 2


class OwnAtoms(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.b = torch.nn.Parameter(torch.ones(3))

    def forward(self, x, lengths):
        atoms = gammachirp(FS, [300, 900, 3000], self.b, 0, 4, 96)
        return lca(x, atoms, 4, bs.MatchingPursuit(), fs=FS, lengths=lengths)


DIFFERENTIABLE = {
    "bank": lambda: PipelineModule(bs.GammatoneSlaney(num_channels=4), FS),
    "frames": lambda: PipelineModule(bs.GammatoneCooke(), FS, level=65, frames=bs.Frames(log=True)),
    "paper": lambda: AdaptiveLCA(SMALL),
    "lca": lambda: AdaptiveLCA(SMALL, bs.LCA()),
    "function": OwnAtoms,
}
LAYERS = DIFFERENTIABLE | {
    "carfac": lambda: PipelineModule(bs.Carfac(), FS, level=65),
    "spikes": lambda: PipelineModule(nerve(), FS, level=65, seed=None),
}


def sound(shape=(2, 800), seed=0):
    return torch.from_numpy(noise(shape, seed=seed))


@pytest.mark.filterwarnings("ignore::DeprecationWarning", "ignore::torch.jit.TracerWarning")
@pytest.mark.parametrize("name", LAYERS)
def test_tracing_is_refused(name):
    with pytest.raises(RuntimeError, match=r"torch\.jit\.trace"):
        torch.jit.trace(Network(LAYERS[name]()), sound())


def test_make_fx_is_refused():
    with pytest.raises(RuntimeError, match="cannot record"):
        make_fx(Network(LAYERS["carfac"]()))(sound(), None)


@pytest.mark.parametrize("name", [name for name in LAYERS if name != "function"])
def test_export_is_refused(name):
    network = Network(LAYERS[name]())
    with pytest.raises(RuntimeError, match=r"torch\.export cannot record"):
        torch.export.export(network, (sound(),), strict=False)
    with pytest.raises(RuntimeError, match="disable"):
        torch.export.export(network, (sound(),), strict=True)


@pytest.mark.filterwarnings("ignore:.*not a leaf Tensor")  # PyTorch's own, at a graph break
@pytest.mark.parametrize("name", LAYERS)
def test_a_compiled_step_gives_what_a_plain_one_does(name):
    network = Network(LAYERS[name]())

    def step(x, lengths):
        y = network(x, lengths)
        if not x.requires_grad:
            return [y]
        return y, *torch.autograd.grad(y.square().sum(), [x, *network.parameters()])

    torch.compiler.reset()
    compiled = torch.compile(step, backend="aot_eager")
    batches = [((2, 800), None), ((2, 800), None), ((3, 1000), None), ((2, 900), [500, 900])]
    for seed, (shape, lengths) in enumerate(batches):
        x = (sound(shape, seed) * (1 + seed) + seed).requires_grad_(name in DIFFERENTIABLE)
        results = []
        for run in compiled, step:
            torch.manual_seed(seed)
            results.append(run(x, lengths))
        torch.testing.assert_close(*results)


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_collate_compiles_and_is_not_traced():
    def pad(a, b):
        return collate([Item(a, 0, 0, "a"), Item(b, 1, 1, "b")]).values

    compiled = torch.compile(pad, backend="aot_eager")
    for samples in 3, 9:
        clips = sound(samples), sound(5)
        assert torch.equal(compiled(*clips), pad(*clips))
    with pytest.raises(RuntimeError, match="collate"):
        torch.jit.trace(pad, clips)


@pytest.mark.parametrize("lengths", [None, [500, 800]])
@pytest.mark.parametrize("name", DIFFERENTIABLE)
def test_a_second_derivative_is_refused(name, lengths):
    network, x = Network(DIFFERENTIABLE[name]()), sound().requires_grad_()
    weight = torch.ones((), requires_grad=True)
    for source in x, *network.parameters():
        (plain,) = torch.autograd.grad(network(x, lengths).sum(), source)
        total = weight * network(x, lengths).sum()
        (gradient,) = torch.autograd.grad(total, source, create_graph=True)
        assert torch.equal(gradient, plain)
        for by in source, x, weight:
            with pytest.raises(RuntimeError, match="no second derivative"):
                torch.autograd.grad(gradient.square().sum(), by, retain_graph=True)
    with pytest.raises(RuntimeError, match="no second derivative"):
        torch.autograd.functional.hvp(lambda x: network(x, lengths).sum(), x, x)


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
@pytest.mark.parametrize("name", LAYERS)
def test_a_forward_mode_derivative_is_refused(name):
    with forward_ad.dual_level(), pytest.raises(RuntimeError, match=r"forward.mode"):
        Network(LAYERS[name]())(forward_ad.make_dual(sound(), sound()))
