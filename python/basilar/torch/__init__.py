"""basilar inside PyTorch models."""

from basilar.checks.extras import require

require("torch", "torch")

from basilar.torch.adaptive import AdaptiveLCA as AdaptiveLCA  # noqa: E402
from basilar.torch.atoms import gammachirp as gammachirp  # noqa: E402
from basilar.torch.binned_code import EncodeModule as EncodeModule  # noqa: E402
from basilar.torch.dataset import FolderDataset as FolderDataset  # noqa: E402
from basilar.torch.dataset import collate as collate  # noqa: E402
from basilar.torch.ear_loss import EarLoss as EarLoss  # noqa: E402
from basilar.torch.pipeline import PipelineModule as PipelineModule  # noqa: E402
from basilar.torch.sparse_coding import LcaOutput as LcaOutput  # noqa: E402
from basilar.torch.sparse_coding import lca as lca  # noqa: E402
