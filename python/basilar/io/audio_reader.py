"""Reading audio files: all of the sound, or an error that names the cause."""

import io
import os
import stat
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from basilar.checks.samples import Samples
from basilar.io.atomic import StrPath
from basilar.io.containers import open_audio
from basilar.io.decoder import Audio
from basilar.io.file_bytes import FileBytes, Unreadable
from basilar.io.mono_mix import MonoMix

Channel = int | Literal["all"] | None

_BLOCK_SAMPLES = 1 << 20  # enough to repay the threads that are started for each


class AudioReader:
    """A sound on disk, which can be read in blocks any number of times.

    The file's channels are mixed to mono, unless `channel` is an index or "all". A sound of up to
    `hold` samples is decoded at once and kept. `duration`, in seconds, is known without decoding;
    for MP4, Matroska and Ogg FLAC it is an estimate.
    """

    def __init__(self, path: StrPath, channel: Channel = None, hold: float = 0) -> None:
        self.path, self.channel = path, channel
        self._mix_is_checked = False
        with self._opened() as audio:
            self.fs, self.channels = audio.fs, audio.channels
            self.duration = audio.length / audio.fs
            self._length = audio.length if audio.exact else None
            if channel not in (None, "all", *range(self.channels)):
                raise ValueError(
                    f"{path} has {self.channels} channel(s), so channel must be 'all' or "
                    f"from 0 to {self.channels - 1}, not {channel!r}"
                )
            self._held = list(self._decode(audio)) if audio.length < hold else None

    def blocks(self) -> Iterator[Samples]:
        """Yield at least one block, each (time,) or for "all" (channels, time)."""
        if self._held:
            yield from self._held
            return
        with self._opened() as audio:
            yield from self._decode(audio, look_ahead=True)

    def max_samples(self) -> int:
        """The length. If the container does not give it exactly, the sound is decoded."""
        if self._length is None:
            self._length = sum(block.shape[-1] for block in self.blocks())
        return self._length

    def _decode(self, audio: Audio, look_ahead: bool = False) -> Iterator[Samples]:
        mix, count = MonoMix(), 0
        for block in audio.decode(max(1, _BLOCK_SAMPLES // max(1, self.channels // 2))):
            if not len(block):
                continue
            if block.dtype != np.int16 and not np.isfinite(block).all():
                position = count + np.argwhere(~np.isfinite(block))[0, 0]
                raise Unreadable(f"sample {position} is NaN or infinite")
            count += len(block)
            samples = self._select(block, mix)
            if look_ahead and not self._mix_is_checked and mix.cancels():
                # The whole sound decides, and a caller may use the blocks without reaching its end.
                with self._opened() as again:
                    for _ in self._decode(again):
                        pass
            yield samples
        mix.check()
        self._mix_is_checked = True
        if count == 0:
            yield np.zeros((self.channels, 0) if self.channel == "all" else 0, np.float32)

    def _select(self, block: NDArray[Any], mix: MonoMix) -> Samples:
        scale = 2**15 if block.dtype == np.int16 else 1
        if self.channel is None and self.channels > 1:
            samples, scale = mix.sum(block), scale * self.channels
        else:
            chosen = block.T if self.channel == "all" else block[:, self.channel or 0]
            samples = np.ascontiguousarray(chosen, np.float32)
        if scale > 1:
            samples /= scale
        return samples

    @contextmanager
    def _opened(self) -> Iterator[Audio]:
        path = os.fspath(self.path)  # pathlib is slow beside the reading of a short file
        if stat.S_IFMT(os.stat(path).st_mode) not in (stat.S_IFREG, stat.S_IFDIR):  # noqa: PTH116
            raise ValueError(f"cannot read {path}: it is a pipe or a device, not a file")
        with io.FileIO(path) as file, ExitStack() as stack:
            try:
                yield open_audio(FileBytes(file), stack)
            except Unreadable as cause:
                raise ValueError(f"cannot read {path}: {cause}") from None
