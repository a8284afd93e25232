"""CUDA tensors in and out. For the emulator, tensors on the host stand in for them."""

import dataclasses
from types import SimpleNamespace

import numpy as np
import pytest

import basilar as bs
from basilar.sparse.tensors import DeviceArrays
from cuda_support import bursts, let_torch_hold_the_card, missing, slow_dictionary
from lca_support import assert_same_code

torch = pytest.importorskip("torch")

OPTIONS = {"dictionary": slow_dictionary(), "solver": bs.PaperLCA(0.002, 0.1, 4)}


@pytest.fixture
def put(cuda, monkeypatch):
    """Moves an array to the device."""
    if cuda == "gpu":
        if not torch.cuda.is_available():
            missing("gpu: this PyTorch was built without CUDA")
        return lambda array: torch.tensor(array, device="cuda")
    monkeypatch.setattr(torch.Tensor, "is_cuda", True)
    monkeypatch.setattr(torch.cuda, "current_stream", lambda _: SimpleNamespace(cuda_stream=0))
    return torch.tensor


def expected(sound):
    return bs.encode(sound, 96, device="cuda", **OPTIONS)


def test_a_baseline_is_decoded_too(put):
    clips = [bursts(1000) + 1, bursts(500) - 1]
    options = OPTIONS | {"solver": bs.LCA(snr_db=2, iterations=10)}
    codes = bs.encode_tensors([put(clip) for clip in clips], 96, **options)
    for clip, decoded, code in zip(clips, codes.decode().cpu(), codes.spikegrams(), strict=True):
        assert float(decoded[: len(clip)].mean()) == pytest.approx(clip.mean(), abs=0.05)
        np.testing.assert_allclose(decoded[: len(clip)], code.decode(), atol=1e-6)


@pytest.mark.parametrize("megabytes", ["", "0.4"])
def test_uneven_clips_stay_on_the_device(megabytes, put, monkeypatch):
    clips = [bursts(count, count) for count in (4000, 0, 333, 1000)]
    wanted = expected(clips)
    monkeypatch.setenv("BASILAR_CUDA_MEGABYTES", megabytes)
    tensors = [put(clip) for clip in clips]
    codes = bs.encode_tensors(tensors, 96, **OPTIONS)
    decoded = codes.decode()
    assert codes.amplitude.device == decoded.device == tensors[0].device
    assert (len(codes), codes.num_samples) == (4, [4000, 0, 333, 1000])
    assert codes.snr_db == [code.snr_db for code in wanted]
    for code, row, one in zip(codes.spikegrams(), decoded.cpu().numpy(), wanted, strict=True):
        assert_same_code(code, one)
        np.testing.assert_allclose(row[: one.num_samples], one.decode(), atol=1e-6)
        assert not row[one.num_samples :].any()


def test_encode_takes_any_layout_and_type(put):
    batch = bursts(3 * 1001).reshape(3, 1001) / 4
    pcm = np.round(batch * 30000).astype(np.int16)
    for tensor, array in [
        (put(batch)[:, 1:], batch[:, 1:]),
        (put(batch)[:, ::2], batch[:, ::2]),
        (put(batch).double().requires_grad_(), batch),
        (put(pcm), pcm),
    ]:
        for actual, wanted in zip(expected(tensor), expected(array), strict=True):
            assert_same_code(actual, wanted)
    assert_same_code(expected(put(batch)[2]), expected(batch[2]))


def test_float32_is_read_in_place(put, monkeypatch):
    seen, address = [], DeviceArrays.address

    def noted(arrays, tensor):
        seen.append(address(arrays, tensor))
        return seen[-1]

    monkeypatch.setattr(DeviceArrays, "address", noted)
    rows = put(bursts(2000).reshape(2, 1000))[:, 5:]
    codes = bs.encode_tensors(rows, 96, **OPTIONS)
    tensors = [*rows, codes.channel, codes.sample, codes.amplitude]
    assert seen == [tensor.data_ptr() for tensor in tensors]


def test_work_goes_on_the_current_stream(cuda, put, monkeypatch):
    sound = bursts(1000)
    wanted, tensor = expected(sound), put(sound)
    if cuda == "emulator":
        monkeypatch.setattr(torch.cuda, "current_stream", lambda _: SimpleNamespace(cuda_stream=7))
        monkeypatch.setenv("EMULATED_GPU_STREAM", "7")
        codes = bs.encode_tensors(tensor, 96, **OPTIONS)
    else:
        late = torch.zeros_like(tensor)
        torch.cuda.synchronize()
        with torch.cuda.stream(torch.cuda.Stream()):
            torch.cuda._sleep(200_000_000)  # any other stream would still read the zeros
            codes = bs.encode_tensors(late.copy_(tensor), 96, **OPTIONS)
    assert_same_code(codes.spikegrams()[0], wanted)
    np.testing.assert_allclose(codes.decode()[0].cpu(), wanted.decode(), atol=1e-6)


@pytest.mark.parametrize("cuda", ["emulator"], indirect=True)
def test_memory_in_pytorchs_cache_is_used(put, monkeypatch):
    wanted = expected(bursts(1000))
    let_torch_hold_the_card(monkeypatch)
    codes = bs.encode_tensors(put(bursts(1000)), 96, **OPTIONS)
    assert_same_code(codes.spikegrams()[0], wanted)
    let_torch_hold_the_card(monkeypatch)
    np.testing.assert_allclose(codes.decode()[0], wanted.decode(), atol=1e-6)


def test_edited_spikes_are_decoded_or_refused(put):
    codes = bs.encode_tensors(put(bursts(1000)), 96, **OPTIONS)
    doubled = dataclasses.replace(codes, amplitude=2 * codes.amplitude)
    assert torch.equal(doubled.decode(), 2 * codes.decode())
    for change in ({"amplitude": codes.amplitude[1:]}, {"channel": codes.channel.long()}):
        with pytest.raises(ValueError, match="must be int32, int64, float32"):
            dataclasses.replace(codes, **change).decode()


def test_bad_input(put):
    sound = put(bursts(600))
    with pytest.raises(ValueError, match='pass device="cuda"'):
        bs.encode(sound, 96)
    with pytest.raises(ValueError, match="not on cuda:5"):
        bs.encode(sound, 96, device="cuda:5")
    with pytest.raises(TypeError, match="pass fs"):
        bs.encode(sound, device="cuda")
    with pytest.raises(ValueError, match=r"on one GPU.*the host"):
        bs.encode_tensors([sound, bursts(600)], 96)
    with pytest.raises(ValueError, match=r"looks like \(time, channels\)"):
        bs.encode_tensors(sound.reshape(300, 2), 96)
    with pytest.raises(ValueError, match=r"not \(2, 3, 100\)"):
        bs.encode_tensors(sound.reshape(2, 3, 100), 96)
    with pytest.raises(TypeError, match="int64"):
        bs.encode_tensors(sound.long(), 96)
    with pytest.raises(ValueError, match="held in int32"):
        bs.encode_tensors((sound * 2**15).int(), 8000)
    with pytest.raises(ValueError, match="kHz"):
        bs.encode_tensors(sound, 44.1)
    sound[77] = torch.nan
    with pytest.raises(ValueError, match="sample 77 is NaN"):
        bs.encode_tensors(sound, 8000)
