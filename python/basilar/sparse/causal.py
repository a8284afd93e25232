"""Sparse coding in real time, by a causal matching pursuit."""

import dataclasses
from collections.abc import Sequence
from numbers import Real
from typing import Any

from numpy.typing import ArrayLike, NDArray

from basilar import _core
from basilar.checks.arguments import unwrapped
from basilar.checks.samples import PcmCheck, Samples
from basilar.data.clips import as_clip
from basilar.data.sound import Sound
from basilar.sparse.dictionary import Dictionary
from basilar.sparse.encoding import snr_db_of
from basilar.sparse.solvers import CausalLCA
from basilar.sparse.spikegram import Spikegram


class Piece(Spikegram):
    """The spikes of a stream whose atoms start from sample `start` up to, but not at, `stop`.

    Samples and times count from the start of the stream, and `num_samples` and `snr_db` describe
    the stream so far. `dense()` covers this piece alone. For `decode`, `bin` or `plot`, join the
    pieces with `Spikegram.concatenate`; to listen as they come, use a `Decoder`.
    """

    pad = True
    trace = None

    # The core's spikes need none of a Spikegram's checks, which take longer than a small block.
    def __init__(
        self,
        dictionary: Dictionary,
        solver: CausalLCA,
        spikes: Sequence[NDArray[Any]],
        start: int,
        stop: int,
        num_samples: int,
        snr_db: float,
    ) -> None:
        self.dictionary, self.solver = dictionary, solver
        self.channel, self.sample, self.amplitude = spikes
        self.start, self.stop, self.num_samples, self.snr_db = start, stop, num_samples, snr_db

    @property
    def frames(self) -> range:
        """The samples at which atoms may start: one for each column of `dense()`."""
        stride = self.dictionary.stride
        return range(-(-self.start // stride) * stride, self.stop, stride)

    def __repr__(self) -> str:
        return f"<Piece: {len(self)} spikes in samples {self.start} to {self.stop} at {self.fs} Hz>"


class Encoder:
    """Turns blocks of sound into spikes, each exactly `latency` seconds after its atom starts.

    By default the threshold follows the peak level of the past second, which codes speech at 15
    to 20 dB, loud or quiet. A goal is an absolute `threshold`, or an `snr_db` or a `spike_rate` in
    spikes a second, which are met over the past second. With no goal or a `spike_rate`, the
    threshold is lower in quiet bands and moments, which keeps speech intelligible.
    `latency` is rounded down to whole strides. `max_active` caps the picks within the latency, and
    so the work of a block: by default at 12 for each millisecond of latency, or as many as an
    `snr_db` or a `spike_rate` may need. Unless the threshold is absolute, a DC offset is dropped.

    A sample rate in place of a dictionary stands for `Dictionary.live`. The blocks must
    be at the dictionary's rate, and their sizes change no bit of the code.
    """

    def __init__(
        self,
        dictionary: Dictionary | float,
        latency: float = 0.04,
        *,
        threshold: float | None = None,
        snr_db: float | None = None,
        spike_rate: float | None = None,
        max_active: int | None = None,
    ) -> None:
        self.dictionary = dictionary = _as_dictionary(dictionary)
        self.fs = dictionary.fs
        asked = CausalLCA(
            threshold=threshold,
            snr_db=snr_db,
            spike_rate=spike_rate,
            latency=latency,
            max_active=max_active,
        )
        self._native = _core.Encoder(dictionary._native, asked._native())
        self.latency_samples = self._native.latency_samples()
        self.latency = self.latency_samples / self.fs
        self.max_active = self._native.max_active()
        self._solver = dataclasses.replace(asked, max_active=self.max_active)
        self._given = -self.latency_samples
        self._pcm = PcmCheck()

    @property
    def num_samples(self) -> int:
        """How many samples it has taken."""
        return self._native.samples()

    def process(self, block: Sound | ArrayLike) -> Piece:
        """Take any number of samples. After a block with NaN or infinity, the stream can go on."""
        if getattr(block, "fs", self.fs) != self.fs:
            raise ValueError(f"the dictionary is at {self.fs} Hz, and so must be the blocks")
        samples = as_clip(block, stream=self._pcm)
        return self._piece(self.latency_samples, *self._native.process(samples))

    def flush(self) -> Piece:
        """Give the spikes that were held back, and end the stream."""
        self._pcm.judge()
        return self._piece(0, *self._native.flush())

    def reset(self) -> None:
        """Start a new stream."""
        self._native.reset()
        self._given = -self.latency_samples
        self._pcm = PcmCheck()

    def _piece(
        self, held: int, spikes: Sequence[NDArray[Any]], samples: int, energy: float, error: float
    ) -> Piece:
        start, self._given = self._given, samples - held
        quality = snr_db_of(energy, error)
        return Piece(self.dictionary, self._solver, spikes, start, self._given, samples, quality)


class Decoder:
    """Turns an `Encoder`'s pieces back into sound, with no further delay.

    Each block of the encoder gives as many samples, so the output is the decoded sound exactly
    `latency_samples` late. From there on it equals `Spikegram.decode()` bit for bit.
    """

    def __init__(self, dictionary: Dictionary | float) -> None:
        self.dictionary = _as_dictionary(dictionary)
        self._native: _core.Decoder | None = None
        self._position = 0

    def process(self, piece: Piece) -> Samples:
        """The samples from `piece.start` up to `piece.stop`. Pieces must follow on without gaps."""
        if not isinstance(piece, Piece):
            raise TypeError(f"a Decoder takes what an Encoder gives, not {piece!r}")
        if piece.dictionary is not self.dictionary and piece.dictionary != self.dictionary:
            raise ValueError("this piece was encoded with another dictionary")
        if self._native is None:
            self._native = _core.Decoder(self.dictionary._native, piece.start)
        elif piece.start != self._position:
            raise ValueError(
                f"this piece starts at sample {piece.start}, but the last ended at {self._position}"
            )
        count = piece.stop - piece.start
        sound = self._native.process(piece.channel, piece.sample, piece.amplitude, count)
        self._position = piece.stop
        return sound


def _as_dictionary(given: Dictionary | float) -> Dictionary:
    if isinstance(given, Dictionary):
        return given
    if not isinstance(unwrapped(given), Real):
        raise TypeError(f"dictionary must be a Dictionary or a sample rate, not {given!r}")
    return Dictionary.live(given)
