"""MP3, MP2 and bare AAC (ADTS): frames end to end, each of which states its own size."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

from basilar.io.containers import tags
from basilar.io.decoder import Audio, Blocks, joined
from basilar.io.file_bytes import CUT, FileBytes, Unreadable

# By whether it is MPEG-1, and by layer (ISO/IEC 11172-3 and 13818-3).
_KILOBITS = {
    (True, 1): (32, 64, 96, 128, 160, 192, 224, 256, 288, 320, 352, 384, 416, 448),
    (True, 2): (32, 48, 56, 64, 80, 96, 112, 128, 160, 192, 224, 256, 320, 384),
    (True, 3): (32, 40, 48, 56, 64, 80, 96, 112, 128, 160, 192, 224, 256, 320),
    (False, 1): (32, 48, 56, 64, 80, 96, 112, 128, 144, 160, 176, 192, 224, 256),
    (False, 2): (8, 16, 24, 32, 40, 48, 56, 64, 80, 96, 112, 128, 144, 160),
}
_DECODER_DELAY = 529  # samples


class _Format(NamedTuple):
    codec: str
    fs: int = 0  # AAC's are known only once a frame is decoded
    channels: int = 0
    frame_samples: int = 0


@dataclass
class _Run:
    """Frames that one encoder wrote, and what the Xing header before them says."""

    format: _Format
    start: int
    end: int
    frames: int = 0
    stated_frames: int | None = None
    delay: int = 0
    padding: int = 0


def begins_frame(head: bytes) -> bool:
    return len(head) > 3 and head[0] == 0xFF and head[1] >= 0xE0 and head[2] < 0xFC


def open_mpeg(data: FileBytes, start: int, end: int) -> Audio:
    return joined([_open_run(data, run) for run in _runs(data, start, end)])


def _runs(data: FileBytes, at: int, end: int) -> list[_Run]:
    runs: list[_Run] = []
    while at < end:
        head = data.read(at, 42)
        if not (frame := _frame(head)):
            after = tags.skip(data, at)
            if after > at:
                at = after
                continue
            if not data.read(at, min(end - at, 1 << 16)).strip(b"\0") and end - at < 1 << 16:
                break
            raise Unreadable(_no_frame(head, at))
        kind, size = frame
        if at + size > end:
            raise Unreadable(f"{CUT}, in the middle of a frame")
        run = runs[-1] if runs else None
        if (b"Xing" in head or b"Info" in head) and (xing := _xing(data.read(at, size))):
            runs.append(_Run(kind, at + size, at + size, 0, *xing))
        elif run and (run.end, run.format) == (at, kind):
            run.end, run.frames = at + size, run.frames + 1
        else:
            runs.append(_Run(kind, at, at + size, 1))
        at += size
    if not runs:
        raise Unreadable(f"{CUT}: it has no frames")
    return runs


def _no_frame(head: bytes, at: int) -> str:
    if begins_frame(head) and head[2] < 0x10:
        return "it is an MP3 in free format, with no stated bit rate; convert it with mpg123"
    return f"it is damaged or cut short: there is no frame at byte {at}"


def _frame(head: bytes) -> tuple[_Format, int] | None:
    """The format and the size of the frame that begins so."""
    if len(head) < 7 or head[0] != 0xFF:
        return None
    if head[1] & 0xF6 == 0xF0:
        size = int.from_bytes(head[3:6]) >> 5 & 0x1FFF
        return (_Format("aac"), size) if size > 7 else None
    return _mpeg_frame(head[1], head[2], head[3] >= 0xC0)


@lru_cache(1024)
def _mpeg_frame(second: int, third: int, mono: bool) -> tuple[_Format, int] | None:
    version, layer = second >> 3 & 3, 4 - (second >> 1 & 3)
    bit_rate, rate, padded = third >> 4, third >> 2 & 3, third >> 1 & 1
    if second < 0xE0 or version == 1 or layer == 4 or bit_rate in (0, 15) or rate == 3:
        return None
    first = version == 3
    fs = (44100, 48000, 32000)[rate] // {3: 1, 2: 2, 0: 4}[version]
    samples = {1: 384, 2: 1152, 3: 1152 if first else 576}[layer]
    kilobits = _KILOBITS[first, layer if first else min(layer, 2)][bit_rate - 1]
    slot = 4 if layer == 1 else 1
    size = (samples * kilobits * 125 // slot // fs + padded) * slot
    return _Format(f"mp{layer}float", fs, 1 if mono else 2, samples), size


def _xing(frame: bytes) -> tuple[int | None, int, int] | None:
    """The number of frames that follow, and the samples to drop at each end."""
    if not (found := re.match(rb".{6}\0{7,32}(?:Xing|Info)\0\0\0(.)", frame, re.DOTALL)):
        return None
    flags, at = found[1][0], found.end()
    frames = int.from_bytes(frame[at : at + 4]) if flags & 1 else 0
    at += sum(size for bit, size in enumerate((4, 4, 100, 4)) if flags >> bit & 1)
    if not frames:
        return None, 0, 0
    # LAME's extension starts with the encoder's name.
    gaps = int.from_bytes(frame[at + 21 : at + 24]) if any(frame[at : at + 1]) else 0
    delay, padding = divmod(gaps, 1 << 12)
    return frames, delay + _DECODER_DELAY, max(0, padding - _DECODER_DELAY)


def _open_run(data: FileBytes, run: _Run) -> Audio:
    if run.frames < (run.stated_frames or 0):
        raise Unreadable(
            f"it is damaged or cut short, with {run.frames} of its {run.stated_frames} frames"
        )
    codec, fs, channels, samples = run.format
    if codec == "aac":
        from basilar.io.ffmpeg_decoder import packets_format

        fs, channels, samples = packets_format(codec, next(_packets(data, run)))
    # If more frames follow than the header knows of, its padding is not at the end.
    padding = run.padding if run.frames == run.stated_frames else 0
    length = max(0, run.frames * samples - run.delay - padding)

    def decode(size: int) -> Blocks:
        from basilar.io.ffmpeg_decoder import decode_packets

        position = -run.delay
        for block in decode_packets(codec, _packets(data, run), fs, channels, size):
            yield block[max(0, -position) : max(0, length - position)]
            position += len(block)
        if position + run.delay != run.frames * samples:
            raise Unreadable("it is damaged: some of its frames cannot be decoded")

    return Audio(fs, channels, length, decode)


def _packets(data: FileBytes, run: _Run) -> Iterator[bytes]:
    at = run.start
    while at < run.end and (frame := _frame(data.read(at, 7))):
        yield data.read(at, frame[1])
        at += frame[1]
