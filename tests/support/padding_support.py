import pytest

torch = pytest.importorskip("torch")


def assert_as_if_alone(model, x, lengths):
    """Each clip of a padded batch gets its own spikes, state, loss and gradients."""
    x = x.clone()
    for clip, length in zip(x, lengths, strict=True):
        clip[length:] = torch.nan  # the padding must never be read
    x.requires_grad_()
    clips = [clip[:length] for clip, length in zip(x, lengths, strict=True)]
    state, states = None, [None] * len(x)
    for _ in range(2):  # the second goes on from the first one's state, if there is one
        batch = model(x, state, lengths=torch.tensor(lengths))
        alone = [model(clip, own) for clip, own in zip(clips, states, strict=True)]
        state, states = batch.state, [out.state for out in alone]
        assert batch.coefficients.any()
        for row, frames in enumerate(model.frames(lengths)):
            assert torch.equal(batch.coefficients[row, :, :frames], alone[row].coefficients)
            assert not batch.coefficients[row, :, frames:].any()
            assert state is None or torch.equal(state[row, :frames], states[row][0])
        loss = torch.stack([out.loss for out in alone]).mean()
        assert torch.equal(batch.loss, loss)

        inputs = x, *model.parameters()
        actual = torch.autograd.grad(batch.loss + batch.coefficients.square().sum(), inputs)
        total = loss + sum(out.coefficients.square().sum() for out in alone)
        expected = torch.autograd.grad(total, inputs)
        assert torch.equal(actual[0], expected[0])
        for ours, theirs in zip(actual[1:], expected[1:], strict=True):
            assert (ours - theirs).norm() < 1e-4 * theirs.norm()
