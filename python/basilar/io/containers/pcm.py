"""Containers that state the size of their sound: WAV and its kin, AIFF, CAF, AU and SPHERE."""

import re
import struct
from typing import NamedTuple

from basilar.io.containers import mpeg, tags
from basilar.io.decoder import SAMPLE_BYTES, UNKNOWN_FORMAT, Audio, Blocks, SoundFile, uncoded
from basilar.io.file_bytes import CUT, JOINED, ByteOrder, Excerpt, FileBytes, Reading, Unreadable

_MAX_BYTES = (0x7F00_0000, 2**31, 2**32)  # the first is sox's for AIFF
_MAX_PADDING = 1 << 16  # more zeros are taken for silence that the header has left out
_MAX_CHANNELS = 1024  # as in libsndfile
# A WAV's format tag, channels, sample rate, bytes in a frame and bits in a sample.
_WAV_FORMAT = {"little": struct.Struct("<HHi4xHH"), "big": struct.Struct(">HHi4xHH")}
_MPEG_IN_WAV = (0x50, 0x55)
_UNCODED = {(1, 16, "little"): "<i2", (3, 32, "little"): "<f4"}
# Those that may follow a sound of unstated size.
_CLOSING_CHUNKS = (b"LIST", b"list", b"id3 ", b"cue ", b"bext", b"iXML", b"axml", b"smpl", b"JUNK",
                   b"_PMX", b"ANNO", b"NAME", b"MARK", b"COMT", b"info")  # fmt: skip
_SECOND_SOUND = (b"RIFF", b"RIFX", b"RF64", b"BW64", b"riff", b"FORM", b"caff", b".snd", b"NIST",
                 b"data", b"SSND")  # fmt: skip


class _Chunks(NamedTuple):
    """How a container lays out its chunks, each of which is a name, a size and a body."""

    order: ByteOrder
    first: int = 12
    name_bytes: int = 4
    size_bytes: int = 4
    alignment: int = 2
    counted: int = 0  # the bytes of name and size that the size includes
    sound: bytes = b"data"
    preamble: int = 0  # the bytes of that chunk before its samples

    def body(self, data: FileBytes, at: int) -> tuple[int, int]:
        size = data.number(at + self.name_bytes, self.size_bytes, self.order)
        return at + self.name_bytes + self.size_bytes, max(0, size - self.counted)

    def padded_end(self, start: int, size: int) -> int:
        return start + size + -size % self.alignment


_WAV = _Chunks("little")
_LAYOUTS = {
    b"RIFFWAVE": _WAV,
    b"RF64WAVE": _WAV,
    b"BW64WAVE": _WAV,
    b"RIFXWAVE": _Chunks("big"),
    b"FORMAIFF": _Chunks("big", sound=b"SSND", preamble=8),
    b"FORMAIFC": _Chunks("big", sound=b"SSND", preamble=8),
    b"riff\xa5\xd6\x28\xdb": _Chunks("little", 40, 16, 8, alignment=8, counted=24),
    b"caffdesc": _Chunks("big", 8, 4, 8, alignment=1, preamble=4),
}


class Extent(NamedTuple):
    """Where the header says that the sound is."""

    start: int
    size: int | None
    order: ByteOrder
    size_field: tuple[int, int] = (0, 0)  # its position and width
    size_excess: int = 0  # what that field counts besides the sound
    chunks: _Chunks | None = None
    format_chunk: int | None = None  # the position of a WAV's


def find_sound(data: FileBytes, origin: int) -> Extent | None:
    """None if the file is of another kind."""
    head = data.read(origin, 12)
    if chunks := _LAYOUTS.get(head[:4] + head[8:]):
        return _in_chunks(data, origin, chunks)
    if head[:4] in (b".snd", b"dns."):
        order: ByteOrder = "big" if head[:4] == b".snd" else "little"
        start, size = (data.number(origin + at, 4, order) for at in (4, 8))
        return Extent(origin + start, _stated(size, 4), order, (origin + 8, 4))
    return _in_sphere(data, origin) if head.startswith(b"NIST_1A") else None


def open_pcm(data: FileBytes, origin: int, sound: Extent, reading: Reading) -> Audio:
    end, magic = _sound_end(data, sound), data.read(origin, 12)
    tag = channels = fs = frame_bytes = bits = 0
    if sound.format_chunk and len(fields := data.read(sound.format_chunk, 16)) == 16:
        tag, channels, fs, frame_bytes, bits = _WAV_FORMAT[sound.order].unpack(fields)
    if tag in _MPEG_IN_WAV:
        return mpeg.open_mpeg(data, sound.start, end)
    dtype = _UNCODED.get((tag, bits, sound.order))
    if dtype and 0 < channels <= _MAX_CHANNELS and 8 * frame_bytes == channels * bits and fs > 0:
        audio = uncoded(data, sound.start, end, fs, channels, dtype)
    else:
        audio = _open_with_libsndfile(data, origin, sound, end, frame_bytes, reading)
    if end - sound.start == sound.size:
        return audio

    def decode_unstated(block: int) -> Blocks:
        data.refuse_second_header(magic[:4], b"...." + re.escape(magic[8:]), sound.start, end)
        return audio.decode(block)

    return audio._replace(decode=decode_unstated)


def _open_with_libsndfile(
    data: FileBytes, origin: int, sound: Extent, end: int, frame_bytes: int, reading: Reading
) -> Audio:
    size, magic = end - sound.start, data.read(origin, 4)
    # libsndfile is quickest on the file itself, but only in these cases does it find the same end.
    as_stated = size == sound.size and (end == data.size or magic in (b"RIFF", b"FORM"))
    piped_wav = magic == b"RIFF" and end == data.size and size < _size_field(data, sound)
    plain = origin == 0 and magic != b"BW64" and (as_stated or piped_wav)
    file = reading.keep(SoundFile(data if plain else _mended(data, origin, sound, end)))
    if file.subtype == "PCM_24" and frame_bytes == 4 * file.channels:
        raise Unreadable("its header is ambiguous about the size of a sample")
    width = SAMPLE_BYTES.get(file.subtype)
    if size >= 2**31 and width and file.frames < size // (width * file.channels):
        # The header cannot hold the size, so the samples are read without it.
        file = reading.keep(
            SoundFile(
                Excerpt(data, sound.start, end),
                samplerate=file.samplerate,
                channels=file.channels,
                subtype=file.subtype,
                endian=sound.order if file.endian == "FILE" else file.endian,
                format="RAW",
            )
        )
    audio: Audio = file.audio()
    return audio


def _stated(size: int, width: int) -> int | None:
    """A program that cannot go back to its header leaves 0, or about the most that fits."""
    if width == 4:
        near = size > 2**30 and any(abs(size - most) < 2**17 for most in _MAX_BYTES)
        return None if size == 0 or near else size
    return size if 0 < size < 2**62 else None


def _size_field(data: FileBytes, sound: Extent) -> int:
    return data.number(*sound.size_field, sound.order)


def _in_chunks(data: FileBytes, origin: int, chunks: _Chunks) -> Extent:
    at, bodies = origin + chunks.first, {}
    while (name := data.read(at, 4)) != chunks.sound:
        if at >= data.size:
            raise Unreadable("it is damaged or cut short: its header leads to no sound")
        bodies[name], size = chunks.body(data, at)
        if not name.strip(b"\0"):
            raise Unreadable(UNKNOWN_FORMAT)
        at = chunks.padded_end(bodies[name], size)
        if size % 2 and data.read(at - 1, 4) in (chunks.sound, b"fmt "):
            at -= 1  # the writer forgot the padding
    body, size = chunks.body(data, at)
    field, excess = (at + chunks.name_bytes, chunks.size_bytes), chunks.preamble
    if b"ds64" in bodies and data.read(origin, 4) != b"RIFF":
        field = (bodies[b"ds64"] + 8, 8)
        size = data.number(*field, "little")
    if name == b"SSND":
        excess += data.number(body, 4)
    stated = _stated(max(0, size - excess), field[1])
    return Extent(
        body + excess,
        stated,
        chunks.order,
        field,
        excess + chunks.counted,
        chunks,
        bodies.get(b"fmt "),
    )


def _in_sphere(data: FileBytes, origin: int) -> Extent:
    text = data.read(origin, 1024)
    if not (length := re.match(rb"NIST_1A\s+(\d{1,9})\s", text)):
        raise Unreadable(UNKNOWN_FORMAT)
    if packed := re.search(rb"embedded-(shorten|wavpack|shortpack)", text):
        raise Unreadable(
            f"it is a SPHERE file compressed with {packed[1].decode()}; "
            "convert it with sph2pipe, or with ffmpeg"
        )
    fields = dict(re.findall(rb"(\w+) -\w+ (\d{1,18})\s", text))
    size = int(fields.get(b"sample_count", 0)) * int(fields.get(b"channel_count", 1))
    size *= int(fields.get(b"sample_n_bytes", 1))
    return Extent(origin + int(length[1]), size or None, "little")


def _sound_end(data: FileBytes, sound: Extent) -> int:
    """The end of the sound, once all that follows it is known to be something else."""
    if sound.size == data.size - sound.start:
        return data.size
    chunks = sound.chunks

    def item_end(data: FileBytes, at: int) -> int | None:
        if (end := tags.tag_end(data, at)) or not chunks:
            return end
        name, (body, size) = data.read(at, 4), chunks.body(data, at)
        if name in _SECOND_SOUND or not re.fullmatch(b"[ -~]{4}", name):
            return None
        if body + size > data.size:  # a known chunk may be cut, since the sound is whole
            return data.size if sound.size and name in _CLOSING_CHUNKS else None
        padded = chunks.padded_end(body, size)
        return body + size if data.read(body + size, padded - body - size).strip(b"\0") else padded

    def is_trailer(at: int | None) -> bool:
        while at is not None and at < data.size:
            if data.read(at, 1) == b"\0":
                zeros = tags.count_zeros(data, at)
                at = tags.tag_end(data, at) or (at + zeros if zeros <= _MAX_PADDING else None)
            else:
                at = item_end(data, at)
        return at is not None

    if sound.start > data.size:
        raise Unreadable(CUT)
    if sound.size is None:
        if data.read(sound.start, 1) != b"\0" and is_trailer(sound.start):
            return sound.start
        end = sound.start + _size_field(data, sound) - sound.size_excess
        if sound.start < end <= data.size and is_trailer(end):
            return end  # a recorder that stops at 2 or 4 GB
        return tags.trailer_start(
            data,
            sound.start,
            lambda data, at: (end := item_end(data, at)) and min(end, data.size),
            _CLOSING_CHUNKS if chunks else (),
        )
    size, held = sound.size, data.size - sound.start
    if size > held:
        raise Unreadable(f"{CUT}, with {held} of its {size} bytes of sound")
    if sound.size_field[1] == 4:
        size += (held - size) // 2**32 * 2**32  # the field wraps round at 4 GB
    end = sound.start + size
    padded = (
        chunks.padded_end(sound.start - sound.size_excess, size + sound.size_excess)
        if chunks
        else end
    )
    if is_trailer(padded) or is_trailer(end):
        return end
    if any(data.read(at, 4) in _SECOND_SOUND for at in (end, padded)):
        raise Unreadable(JOINED)
    raise Unreadable(
        f"its header claims {size} bytes of sound, but {data.size - end} more follow that are "
        "neither a chunk nor a tag; if they are sound, sox --ignore-length recovers it"
    )


def _mended(data: FileBytes, origin: int, sound: Extent, end: int) -> Excerpt:
    """The file under a header that states the true size, as far as that fits."""
    if sound.chunks and sound.size == end - sound.start and sound.chunks.name_bytes == 4:
        last = data.size  # AIFF and CAF may describe the sound after it
    else:
        last = end
    header = bytearray(data.read(origin, sound.start - origin))
    at, width = sound.size_field
    size = min(end - sound.start + sound.size_excess, 2**31 - 1 if width == 4 else 2**63)
    if width:
        header[at - origin : at - origin + width] = size.to_bytes(width, sound.order)
    if header.startswith(b"BW64"):
        header[:4] = b"RF64"
    return Excerpt(data, sound.start, last, bytes(header))
