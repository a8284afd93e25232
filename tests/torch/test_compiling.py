"""Each module under PyTorch's tracers and compiler, and differentiated twice."""

import io
import subprocess
import sys
from functools import partial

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
        self.solver = bs.MatchingPursuit()

    def forward(self, x, lengths):
        atoms = gammachirp(FS, [300, 900, 3000], self.b, 0, 4, 96)
        return lca(x, atoms, 4, self.solver, fs=FS, lengths=lengths)


DIFFERENTIABLE = {
    "bank": lambda: PipelineModule(bs.GammatoneSlaney(num_channels=4), FS),
    "frames": lambda: PipelineModule(bs.GammatoneCooke(), FS, level=65, frames=bs.Frames(log=True)),
    "resampled": lambda: PipelineModule(
        bs.Pipeline([bs.GammatoneSlaney(num_channels=4)], 22050), FS, frames=bs.Frames()
    ),
    "paper": lambda: AdaptiveLCA(SMALL),
    "lca": lambda: AdaptiveLCA(SMALL, bs.LCA()),
    "function": OwnAtoms,
}
LAYERS = DIFFERENTIABLE | {
    "sumner": lambda: PipelineModule(bs.Pipeline.parse("gammatone_cooke:cf=500,sumner2002"), FS),
    "spikes": lambda: PipelineModule(nerve(), FS, level=65, seed=None),
}


def sound(shape=(2, 800), seed=0):
    return torch.from_numpy(noise(shape, seed=seed))


def assert_same_calls(ours, theirs, *arguments):
    results = []
    for run in ours, theirs:
        torch.manual_seed(0)
        results.append(run(*arguments))
    torch.testing.assert_close(*results)


@pytest.mark.filterwarnings("ignore::DeprecationWarning", "ignore::torch.jit.TracerWarning")
@pytest.mark.parametrize("name", LAYERS)
def test_a_trace_follows_its_input(name):
    network = Network(LAYERS[name]())
    traced = torch.jit.trace(network, sound(), check_trace=False)
    assert_same_calls(traced, network, 3 * sound((3, 1000), seed=1))


def test_make_fx_records_the_operator():
    network = Network(LAYERS["frames"]())
    assert_same_calls(make_fx(network)(sound(), None), network, sound(seed=1), None)


@pytest.mark.parametrize(
    ("name", "strict"), [*((name, False) for name in LAYERS), ("spikes", True), ("paper", True)]
)
def test_an_exported_program_takes_any_batch(name, strict):
    network, free = Network(LAYERS[name]()), torch.export.Dim.AUTO
    program = torch.export.export(
        network, (sound((2, 1, 800)),), dynamic_shapes=[{0: free, 2: free}], strict=strict
    )
    x = 3 * sound((3, 1, 1001), seed=1)
    assert_same_calls(program.module(), network, x)
    if name in DIFFERENTIABLE:
        x.requires_grad_()
        runs = program.module(), network
        torch.testing.assert_close(*(torch.autograd.grad(run(x).sum(), x) for run in runs))


def test_an_exported_program_runs_in_another_process():
    network, saved = Network(LAYERS["frames"]()), io.BytesIO()
    arguments = sound(), torch.tensor([500, 800])
    program = torch.export.export(network, arguments)
    torch.export.save(program, saved)
    script = (
        "import io, sys, torch, basilar.torch\n"
        "program = torch.export.load(io.BytesIO(sys.stdin.buffer.read()))\n"
        "print(program.module()(*program.example_inputs[0]).double().sum().item())"
    )
    printed = subprocess.check_output([sys.executable, "-c", script], input=saved.getvalue())
    assert float(printed) == pytest.approx(network(*arguments).sum().item())


def test_a_compiled_coder_keeps_its_parameters_in_range():
    model = AdaptiveLCA(SMALL, bs.LCA())
    model.order.data[0] = 0.5
    torch.compiler.reset()
    torch.compile(model, fullgraph=True, backend="aot_eager")(sound()).loss.backward()
    assert model.order[0] == 1


def test_a_compiled_module_does_not_answer_for_another():
    torch.compiler.reset()
    layers = [PipelineModule(bs.GammatoneSlaney(num_channels=4), fs) for fs in (8000, FS)]
    layers += [AdaptiveLCA(SMALL, bs.PaperLCA(threshold)) for threshold in (0.01, 0.02, 0.03)]
    for layer in layers:
        assert_same_calls(torch.compile(layer, fullgraph=True, backend="eager"), layer, sound())


@pytest.mark.parametrize("name", ["resampled", "spikes", "paper"])
def test_a_whole_graph_gives_what_plain_calls_do(name):
    network = Network(LAYERS[name]())

    def step(layers, x, lengths):
        y = layers(x, lengths)
        if not x.requires_grad:
            return [y]
        return y, *torch.autograd.grad(y.square().sum(), [x, *network.parameters()])

    torch.compiler.reset()
    compiled = torch.compile(network, fullgraph=True, backend="aot_eager")
    batches = [((2, 800), None), ((3, 1000), None), ((2, 900), [500, 700])]
    for seed, (shape, lengths) in enumerate(batches):
        x = (sound(shape, seed) * (1 + seed) + seed).requires_grad_(name in DIFFERENTIABLE)
        assert_same_calls(partial(step, compiled), partial(step, network), x, lengths)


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
