"""Reading audio files through libsndfile: all of the sound, or an error."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Literal

import numpy as np
import soundfile
from numpy.typing import NDArray

from basilar.checks.samples import Samples
from basilar.io.atomic import StrPath
from basilar.io.decoder import open_decoder

Channel = int | Literal["all"] | None

_BLOCK_SAMPLES = 1 << 20  # enough to repay the threads that are started for each
_UNKNOWN_LENGTH = 2**63 - 1

# Faults after which libsndfile carries on with wrong or missing samples, and only logs these words.
_LOGGED_FAULTS = {
    ("wavlike_analyze : detection failed",): "its header is ambiguous about the size of a sample",
    ("libogg reports a hole",): "it is damaged: part of its stream is missing",
    ("lacks an end-of-stream bit", "Junk after the last page"): "it is cut short",
    ("Frame count read from 'COMM' chunk", "> file length"): "it is cut short",
}


class AudioReader:
    """A sound on disk, which can be read in blocks any number of times.

    The file's channels are mixed to mono, unless `channel` is an index or "all". A sound of up to
    `hold` samples is decoded at once and kept.
    """

    def __init__(self, path: StrPath, channel: Channel = None, hold: float = 0) -> None:
        self.path, self.channel = path, channel
        with self._opened() as audio:
            self.fs: int = audio.samplerate
            self.channels: int = audio.channels
            self._stated_samples: int = audio.frames
            if channel not in (None, "all", *range(self.channels)):
                raise ValueError(
                    f"{path} has {self.channels} channel(s), so channel must be 'all' or "
                    f"from 0 to {self.channels - 1}, not {channel!r}"
                )
            self._held = list(self._decode(audio)) if audio.frames < hold else None

    def blocks(self) -> Iterator[Samples]:
        """Yield at least one block, each (time,) or for "all" (channels, time)."""
        if self._held:
            yield from self._held
            return
        with self._opened() as audio:
            yield from self._decode(audio)

    def max_samples(self) -> int:
        """A bound on the length, from the header unless that is silent."""
        if self._stated_samples == _UNKNOWN_LENGTH:
            self._stated_samples = sum(block.shape[-1] for block in self.blocks())
        return self._stated_samples

    def _decode(self, audio: Any) -> Iterator[Samples]:
        size = max(1, _BLOCK_SAMPLES // max(1, self.channels // 2))
        # NumPy scales these several times faster than libsndfile, to the same values.
        dtype, full_scale = ("int16", 2**15) if audio.subtype == "PCM_16" else ("float32", 1)
        count = 0
        while True:
            # Asked for more than the stated length, libsndfile would decode it and drop it.
            block = audio.read(min(size, audio.frames - count), dtype, always_2d=True)
            if not audio.subtype.startswith("PCM") and not np.isfinite(block).all():
                position = count + np.argwhere(~np.isfinite(block))[0, 0]
                raise ValueError(f"cannot read {self.path}: sample {position} is NaN or infinite")
            count += len(block)
            if len(block) < size:
                self._check_whole(audio, count)
                yield self._select(block, full_scale)
                return
            yield self._select(block, full_scale)

    def _select(self, block: NDArray[Any], full_scale: int) -> Samples:
        chosen = block.T if self.channel == "all" else block[:, self.channel or 0]
        samples = np.ascontiguousarray(chosen, np.float32)
        if self.channel is None:
            for other in block.T[1:]:
                samples += other
            full_scale *= self.channels
        if full_scale > 1:
            samples /= full_scale
        return samples

    @contextmanager
    def _opened(self) -> Iterator[Any]:
        path = Path(self.path)
        if not path.is_file() and path.exists() and not path.is_dir():
            raise ValueError(f"cannot read {path}: it is a pipe or a device, not a file")
        with path.open("rb", buffering=0) as file:
            if os.fstat(file.fileno()).st_size == 0:
                raise ValueError(f"cannot read {path}: the file is empty")
            cause = "it is not audio in a known format, or its header is damaged"
            try:
                with open_decoder(file) as audio:
                    cause = "it is damaged or cut short"
                    yield audio
            except soundfile.LibsndfileError as error:
                detail = error.error_string.rstrip(".")
                raise ValueError(f"cannot read {path}: {cause} ({detail})") from None

    def _check_whole(self, audio: Any, count: int) -> None:
        log = audio.extra_info
        faults = [cause for words, cause in _LOGGED_FAULTS.items() if all(w in log for w in words)]
        if count < audio.frames < _UNKNOWN_LENGTH:
            faults.append(f"it is cut short, with {count} of its {audio.frames} samples")
        elif count == 0 and "data : 0\n*** " in log:
            faults.append("its header was never finished and claims no samples, though data follow")
        elif audio.stopped_early():
            faults.append(f"it is damaged after {count} samples")
        if faults:
            raise ValueError(f"cannot read {self.path}: {faults[0]}")
