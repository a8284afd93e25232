"""The base of all models."""

from functools import cached_property
from typing import Unpack

from basilar.data.clips import Input
from basilar.pipeline.model import ModelParameters
from basilar.pipeline.pipeline import Pipeline
from basilar.pipeline.request import Options
from basilar.pipeline.result import Result, Results
from basilar.pipeline.runnable import Runnable
from basilar.pipeline.stream import Stream


class Model(ModelParameters, Runnable):
    """Alone, a model is a pipeline of one stage.

    A subclass is declared `@dataclass(frozen=True, eq=False, repr=False)`, with `name=` as a
    class argument, and has the core's parameters as fields, with the same defaults.
    """

    def stream(self, fs: float, **options: Unpack[Options]) -> Stream:
        """See `Pipeline.stream`."""
        return self._alone.stream(fs, **options)

    def _run(self, sound: Input, fs: float | None, options: Options) -> Result | Results:
        return self._alone._run(sound, fs, options)

    @cached_property
    def _alone(self) -> Pipeline:
        return Pipeline([self])


def as_pipeline(given: Pipeline | Model) -> Pipeline:
    if not isinstance(given, Pipeline | Model):
        raise TypeError(f"pipeline must be a Pipeline or a model, not {given!r}")
    return given._alone if isinstance(given, Model) else given
