"""A loss for networks that process sound for an ear."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any, Unpack

import numpy as np
import torch
from torch import Tensor

from basilar.checks.arguments import as_number
from basilar.data.audiogram import Audiogram
from basilar.data.hearing_loss import HearingLoss
from basilar.data.stimuli import tone
from basilar.models.carfac import Carfac
from basilar.models.impairable import Impairable, healthy_twin
from basilar.models.model import Model
from basilar.pipeline.frames import Frames
from basilar.pipeline.pipeline import Pipeline
from basilar.pipeline.request import Options
from basilar.torch.guards import uncompiled
from basilar.torch.health import Health
from basilar.torch.padding import Lengths, without_channel_axis
from basilar.torch.pipeline import PipelineModule

_FRAMES = Frames(length=0.004, hop=0.002)
_TONE_SECONDS = 0.2


class EarLoss(torch.nn.Module):
    """How far an ear's response to processed sound is from a healthy ear's to the reference.

    The ear is `Carfac()`, unless `pipeline` is another differentiable model or chain, and takes
    the options of a call. Its outputs are reduced to RMS `frames` of 4 ms, and the loss is their
    mean absolute difference in dB. A floor is added to both first, so that faint sound counts for
    little: the healthy ear's strongest response to a tone of `floor_db` dB SPL near 1 kHz.

    Without `keep=`, it compares the main output. For `Carfac` it compares `bm`, which trains better
    and shows all its loss, unless it has a synapse whose fibres can be lost too.
    """

    def __init__(
        self,
        fs: float,
        pipeline: Pipeline | Model | None = None,
        *,
        floor_db: float = 34.0,
        **options: Unpack[Options],
    ) -> None:
        super().__init__()
        given = PipelineModule(Carfac() if pipeline is None else pipeline, fs, **options).pipeline
        frames = given.options.get("frames") or _FRAMES
        if frames.log:
            raise ValueError(
                "EarLoss takes the log itself, above floor_db; give frames with log=False"
            )
        if given.options.get("level") is not None:
            raise ValueError(
                "level= would hide any gain from EarLoss; scale the sounds to pascals beforehand"
            )
        if reason := given._why_not_differentiable(fs):
            raise ValueError(f"EarLoss needs gradients, but {reason}")
        last = given.models[-1]
        if isinstance(last, Carfac) and last.ihc != "synapse" and not given.options.get("keep"):
            given = Pipeline(given.models, given.fs, **given.options | Options(keep="bm"))
        healthy = Pipeline(map(healthy_twin, given.models), given.fs, **given.options)
        self.ear = PipelineModule(given, fs, frames=frames)
        self.healthy_ear = PipelineModule(healthy, fs, frames=frames)
        self._floors = _floors(self.healthy_ear, as_number("floor_db", floor_db), frames)

    def forward(
        self,
        processed: Tensor,
        reference: Tensor,
        lengths: Lengths | None = None,
        *,
        audiogram: Audiogram | Sequence[Audiogram] | None = None,
        **health: Unpack[Health],
    ) -> Tensor:
        """The loss in dB, as the mean over all frames. The sounds are pascals, aligned in time.

        The ear that hears `processed` has one `audiogram`, or one for each clip. Or its health is
        given as to a `PipelineModule`. With neither, it is the model's own. With the `lengths` of
        a padded batch, the padding does not count.
        """
        if without_channel_axis(processed).shape != without_channel_axis(reference).shape:
            raise ValueError(
                f"the processed sound has the shape {tuple(processed.shape)}, and the reference "
                f"{tuple(reference.shape)}"
            )
        if audiogram is not None:
            if any(values is not None for values in health.values()):
                raise TypeError("an audiogram sets the hair cells' health, so give only one")
            batch = len(processed) if processed.ndim > self.ear._ears else 0
            if isinstance(audiogram, list | tuple) and len(audiogram) != batch:
                raise ValueError(
                    f"{len(audiogram)} audiograms need a batch of as many clips, not a sound of "
                    f"shape {tuple(processed.shape)}"
                )
            health = self.health(audiogram)
        heard, wanted = self.ear(processed, lengths, **health), self.healthy_ear(reference, lengths)
        counts = None
        if lengths is not None:
            (heard, counts), (wanted, _) = heard, wanted
        ends = [None] * len(self._floors) if counts is None else _each(counts)
        outputs = zip(_each(heard), _each(wanted), self._floors, ends, strict=True)
        return torch.stack([_distance(*output) for output in outputs]).mean()

    @uncompiled
    def health(self, audiogram: Audiogram | Sequence[Audiogram]) -> Health:
        """What one audiogram, or one for each clip, comes to. Recent fits are remembered."""
        several = isinstance(audiogram, Sequence)
        audiograms = audiogram if isinstance(audiogram, Sequence) else [audiogram]
        if not (audiograms and all(isinstance(each, Audiogram) for each in audiograms)):
            raise TypeError(f"audiogram must be an Audiogram or a list of them, not {audiogram!r}")
        fits = [_fit(self.healthy_ear.pipeline, self.ear.fs, each) for each in audiograms]
        ohc, ihc = (
            torch.tensor(np.array(rows if several else rows[0]), dtype=torch.float32)
            for rows in ([fit.ohc for fit in fits], [fit.ihc for fit in fits])
        )
        is_carfac = any(isinstance(model, Carfac) for model in self.ear.pipeline.models)
        return {"ohc_health": ohc} if is_carfac else {"cohc": ohc, "cihc": ihc}


@lru_cache(maxsize=4096)
def _fit(healthy: Pipeline, fs: float, audiogram: Audiogram) -> HearingLoss:
    models: list[Any] = list(healthy.models)
    if not any(isinstance(model, Impairable) for model in models):
        raise ValueError(f"{models[0].name} takes no audiogram; use Carfac or Zilany2014")
    impaired = [replace(m, audiogram=audiogram) if isinstance(m, Impairable) else m for m in models]
    return Pipeline(impaired, healthy.fs, **healthy.options).hearing_loss(fs)


def _floors(ear: PipelineModule, level: float, frames: Frames) -> list[float]:
    """For each output, in its own unit."""
    cf = ear._call.prepared(0).native.outputs[0].cf
    hz = min(cf, key=lambda hz: abs(math.log(hz / 1000)), default=1000)
    sound = tone(hz, level, _TONE_SECONDS + frames.length, ear.fs).samples
    sound = np.stack([sound, sound]) if ear.pipeline.ears == 2 else sound
    outputs = ear.pipeline(sound, ear.fs).values()
    # The onset counts too, since the midbrain answers nothing else of a tone.
    floors = [float(output.values.mean(axis=-1).max()) for output in outputs]
    if not all(floors):
        raise ValueError(f"the ear does not answer a tone of {level:g} dB SPL; raise floor_db")
    return floors


def _each(outputs: Tensor | dict[str, Tensor]) -> list[Any]:
    return list(outputs.values()) if isinstance(outputs, dict) else [outputs]


def _distance(heard: Tensor, wanted: Tensor, floor: float, lengths: Tensor | None) -> Tensor:
    if lengths is None and heard.shape[-1] == 0:
        raise ValueError("the sound is shorter than a frame of the loss")
    # A floor that is added, unlike a maximum, leaves a gradient for what the ear barely hears.
    db = 20 * torch.log10((heard + floor) / (wanted + floor)).abs()
    if lengths is None:
        return db.mean()
    rows = math.prod(db.shape[1:-1])  # the padding is 0 in both, so it adds nothing to the sum
    return db.sum() / (rows * lengths.sum()).clamp(min=1).to(db.device)
