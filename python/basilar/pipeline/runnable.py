"""The call that pipelines and models have in common."""

from collections.abc import Sequence
from typing import Any, Unpack, overload

from numpy.typing import ArrayLike, NDArray

from basilar.data.clips import Input
from basilar.data.signal import Signal
from basilar.data.sound import Sound
from basilar.pipeline.request import Options
from basilar.pipeline.result import Result, Results

_Clip = Sound | Signal | NDArray[Any]


class Runnable:
    @overload
    def __call__(
        self, sound: Sequence[_Clip], fs: float | None = None, **options: Unpack[Options]
    ) -> Results: ...
    @overload
    def __call__(
        self, sound: ArrayLike, fs: float | None = None, **options: Unpack[Options]
    ) -> Result: ...
    def __call__(self, sound: Input, fs: float | None = None, **options: Unpack[Options]) -> Any:
        """Run a `Sound`, an array (time,) or (batch, time), or a list of clips of uneven length.

        Returns a `Result`, or for a list `Results`. A chain that starts after the cochlea takes
        (channels, time) or a `Signal` in place of each waveform.

        level: first scale each clip to this RMS level, in dB SPL; a `Sound` as a whole.
        source_fs: choose the working rate and default CFs as for sound at this rate.
        keep: the outputs to give; by default the last model's main one.
        frames: reduce signals to `Frames`.
        output_fs: low-pass signals and bring them to this lower rate, before any frames.
        allow_negative: let a rate ring below zero in that low-pass, which then stays linear.
        channels: give so many evenly spread channels, or those of a slice or list of indices.
        cf: the CFs of an input that is (channels, time).
        seed: for the random models; by default one is drawn, and recorded in the result.
        clip: the number of the first clip, which with the seed selects its random numbers.
        trials: independent repeats of the random models.
        threads: by default all the CPUs that the process may use. It never changes a result.
        """
        return self._run(sound, fs, options)

    def _run(self, sound: Input, fs: float | None, options: Options) -> Result | Results:
        raise NotImplementedError
