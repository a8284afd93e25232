"""What networks expect of a layer: shapes that are known beforehand, and checkpoints."""

import io
import pickle

import numpy as np
import pytest
import torch
from torch._subclasses.fake_tensor import FakeTensorMode

import basilar as bs
from basilar.torch import AdaptiveLCA, PipelineModule
from dataset_support import FS, nerve
from support import noise

BANK = bs.GammatoneSlaney(cf=[300, 1000, 2500])
SMALL = bs.Dictionary.compressive(FS, 7, length=96, stride=4)


@pytest.mark.parametrize(
    "module",
    [
        PipelineModule(BANK, FS, frames=bs.Frames(0.0031, 0.0007), channels=slice(1, None)),
        PipelineModule(bs.Pipeline([BANK], 100_000), 44100, output_fs=4410, frames=bs.Frames(0.01)),
        PipelineModule(bs.Pipeline([BANK], 100_000), FS, keep=("bm", "env"), output_fs=7001),
        PipelineModule(bs.Pipeline([BANK, bs.Sai(hop=37, lags=9)]), 22050.5),
        PipelineModule(nerve(keep=("rate", "spikes")), 44100, dt=0.003),
        PipelineModule(bs.Pipeline([bs.GammatoneSlaney(ears=2), *nerve().models[1:]]), FS),
        PipelineModule(bs.Meddis1986(), FS),
        AdaptiveLCA(SMALL, bs.PaperLCA(iterations=1)),
        AdaptiveLCA(SMALL, bs.MatchingPursuit(), pad=False),
    ],
)
def test_the_compiler_is_told_the_true_shapes(module):
    own = isinstance(module, PipelineModule)
    for samples in [0] * own + [1, 2, 50, 95, 96, 441, 442, 882, 1234]:
        x = torch.from_numpy(
            noise((1, 2, samples) if own and module.pipeline.ears != 1 else samples)
        )
        calls = []

        class Recorder(torch.overrides.TorchFunctionMode):
            def __torch_function__(self, function, types, args=(), kwargs=None, calls=calls):
                result = function(*args, **kwargs or {})
                if getattr(function, "namespace", "") == "basilar":
                    calls.append((function, args, result))
                return result

        with Recorder():
            module(x)
        ((operator, arguments, results),) = calls
        with FakeTensorMode(allow_non_fake_inputs=True):
            told = operator(*arguments)
        assert [(t.shape, t.dtype) for t in told] == [(t.shape, t.dtype) for t in results]


@pytest.mark.parametrize("lengths", [None, [700, 800]])
@pytest.mark.parametrize("module", [PipelineModule(BANK, FS), AdaptiveLCA(SMALL)])
def test_a_batch_may_have_an_axis_of_one_channel(module, lengths):
    x = torch.from_numpy(noise((2, 1, 800))).requires_grad_()
    with_axis, without = (module(given, lengths=lengths) for given in (x, x[:, 0]))
    torch.testing.assert_close(with_axis, without, rtol=0, atol=0)
    assert torch.equal(*(torch.autograd.grad(y[0].sum(), x)[0] for y in (with_axis, without)))


def network(*arguments, **options):
    return torch.nn.Sequential(PipelineModule(*arguments, **options), torch.nn.Conv1d(3, 2, 1))


def saved(module):
    file = io.BytesIO()
    torch.save(module.state_dict(), file)
    return torch.load(io.BytesIO(file.getvalue()), weights_only=True)


@pytest.mark.parametrize(
    ("other", "message"),
    [
        (network(BANK, 8000), "input_fs was 8000 and is 16000"),
        (network(BANK, FS, level=65), "level was 65.0 and is None"),
        (network(BANK, FS, frames=bs.Frames()), "frames was"),
        (network(bs.GammatoneSlaney(cf=[300, 1000, 2600]), FS), r"gammatone_slaney\.cf was"),
        (network(bs.GammatoneCooke(cf=BANK.cf), FS), "models was 'gammatone_cooke'"),
    ],
)
@pytest.mark.parametrize("strict", [False, True])
def test_a_checkpoint_of_another_configuration_is_refused(other, message, strict):
    with pytest.raises(RuntimeError, match=f"{message}.*delete '0.configuration'"):
        network(BANK, FS).load_state_dict(saved(other), strict)


def test_a_checkpoint_loads_where_the_outputs_are_the_same():
    source = network(BANK, FS)
    state = saved(source)
    averaged = {name: (value + 0.0 + value + value) / 3 for name, value in state.items()}
    without_record = {name: value for name, value in state.items() if name.startswith("1.")}
    rounded = bs.GammatoneSlaney(cf=np.nextafter(BANK.cf, 0, dtype=float))
    for checkpoint in state, averaged, without_record:
        target = network(rounded, FS, keep="bm", threads=1, seed=3)
        target.load_state_dict(checkpoint)
        torch.testing.assert_close(target[1].weight, source[1].weight)
    assert "0.configuration" in state


def test_learned_atoms_load_only_at_their_rate():
    slow = AdaptiveLCA(bs.Dictionary.compressive(8000, 7, length=96, stride=4))
    with pytest.raises(RuntimeError, match="fs was 8000 and is 16000"):
        AdaptiveLCA(SMALL).load_state_dict(saved(slow))
    AdaptiveLCA(SMALL, bs.LCA()).load_state_dict(saved(AdaptiveLCA(SMALL)))
    slow.load_state_dict(dict(slow.named_parameters()))


def test_a_module_keeps_every_option_through_its_spelling_and_a_pickle():
    ear = bs.Carfac(ears=2, ohc_health=[0.5, 1])
    x = noise((2, 900))
    for pipeline in (
        bs.Pipeline([ear], 22050, level=50, channels=[-3, -1], output_fs=2000, allow_negative=True),
        bs.Pipeline(nerve().models, seed=2**63, clip=4, trials=2, channels=3, source_fs=8000),
    ):
        module = pickle.loads(pickle.dumps(PipelineModule(pipeline, FS)))
        (output,) = pipeline(x, FS).values()
        expected = [clip.bin(0.001) for clip in output] if isinstance(output, list) else output
        np.testing.assert_array_equal(module(torch.from_numpy(x)), np.array(expected))
