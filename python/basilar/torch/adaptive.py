"""A sparse coder whose gammachirps learn."""

from collections.abc import Collection

import torch
from torch import Tensor, nn

from basilar._core import EAR_Q, MIN_ERB_HZ
from basilar.sparse.dictionary import Dictionary
from basilar.sparse.solvers import PaperLCA, Solver
from basilar.sparse.tensors import is_on_gpu
from basilar.torch.atoms import FIELDS, gammachirp
from basilar.torch.guards import uncompiled, untraceable
from basilar.torch.padding import Lengths
from basilar.torch.sparse_coding import LcaOutput, lca

PARAMETERS = ("b", "c", "order", "cf")


class AdaptiveLCA(nn.Module):
    """`lca` with the gammachirps of `dictionary`, of which the parameters in `learn` are trained.

    Centre frequencies are held in ERBs, as `place`, so that one learning rate suits all four.
    Whatever an optimizer has pushed out of its valid range is put back before it is used.
    """

    def __init__(
        self,
        dictionary: Dictionary,
        solver: Solver | None = None,
        *,
        learn: Collection[str] = PARAMETERS,
        pad: bool = True,
        truncate: int | None = 8,
    ) -> None:
        super().__init__()
        if not isinstance(dictionary, Dictionary):
            raise TypeError(f"dictionary must be a Dictionary, not {dictionary!r}")
        names = {learn} if isinstance(learn, str) else set(learn)
        if unknown := sorted(names - set(PARAMETERS)):
            raise ValueError(f"can learn {', '.join(PARAMETERS)}, not {', '.join(unknown)}")
        self.fs, self.length, self.stride = dictionary.fs, dictionary.length, dictionary.stride
        self.solver = PaperLCA() if solver is None else solver
        self.pad, self.truncate = pad, truncate
        self.b = nn.Parameter(torch.tensor(dictionary.b), "b" in names)
        self.c = nn.Parameter(torch.tensor(dictionary.c), "c" in names)
        self.order = nn.Parameter(torch.tensor(dictionary.order), "order" in names)
        self.place = nn.Parameter(_place(torch.tensor(dictionary.cf)), "cf" in names)
        lowest, highest = min(1, dictionary.cf[0]), max(0.499 * self.fs, dictionary.cf[-1])
        self._ranges = {
            "b": (min(0.01, dictionary.b.min()), None),
            "c": FIELDS["c"].limits,
            "order": FIELDS["order"].limits,
            "place": _place(torch.tensor([lowest, highest], dtype=torch.float64)).tolist(),
        }

    @property
    def cf(self) -> Tensor:
        """In Hz. Learning may change their order."""
        return EAR_Q * MIN_ERB_HZ * torch.expm1(self.place / EAR_Q)

    def atoms(self) -> Tensor:
        self.keep_in_range()
        return gammachirp(self.fs, self.cf, self.b, self.c, self.order, self.length)

    @untraceable
    def forward(
        self, x: Tensor, state: Tensor | None = None, *, lengths: Lengths | None = None
    ) -> LcaOutput:
        """See `lca`. With the `lengths` of a padded batch, each clip is coded as it is alone."""
        options = self.stride, self.solver, self.pad, self.truncate
        # So few parameters may as well stay on the CPU while a GPU does the coding.
        atoms = self.atoms().to(x.device) if is_on_gpu(x) else self.atoms()
        return lca(x, atoms, *options, state, fs=self.fs, lengths=lengths)

    def frames(self, lengths: Lengths) -> Tensor:
        """How many columns of the coefficients belong to clips of so many samples."""
        samples = torch.as_tensor(lengths)
        if self.pad:  # atoms may start before the sound, and at its last sample
            count = (self.length - 1) // self.stride + (samples - 1) // self.stride + 1
            return torch.where(samples > 0, count, 0)
        return ((samples - self.length) // self.stride + 1).clamp(min=0)

    @untraceable
    def dictionary(self) -> Dictionary:
        """What has been learned so far, with the channels in ascending order of frequency."""
        self.keep_in_range()
        rows = torch.stack([self.cf, self.b, self.c, self.order]).detach().cpu()
        cf, b, c, order = rows[:, rows[0].argsort(stable=True)].numpy()
        return Dictionary(self.fs, cf, b, c, order, self.length, self.stride)

    @uncompiled
    def keep_in_range(self) -> None:
        for name, (low, high) in self._ranges.items():
            # Through `data`, which leaves the graph of an earlier call usable.
            getattr(self, name).data.clamp_(low, high)

    def extra_repr(self) -> str:
        return f"{len(self.b)} channels at {self.fs} Hz, {self.solver}"


def _place(cf: Tensor) -> Tensor:
    return EAR_Q * torch.log1p(cf / (EAR_Q * MIN_ERB_HZ))
