"""Ogg (RFC 3533): numbered pages with checksums, in streams that mark their first and last."""

import struct
import zlib
from collections.abc import Iterator

from basilar.io.containers import tags
from basilar.io.decoder import Audio, Blocks, SoundFile, joined
from basilar.io.file_bytes import CUT, Excerpt, FileBytes, Reading, Unreadable

_PAGE = struct.Struct("<4sxB8xIIIB")
_FIRST, _LAST = 2, 4
_REVERSED_BITS = bytes(int(f"{byte:08b}"[::-1], 2) for byte in range(256))
_HOLE = "it is damaged: part of its stream is missing"


def open_ogg(data: FileBytes, origin: int, reading: Reading) -> Audio:
    links = list(_links(data, origin))
    if links == [(0, data.size, True)]:
        return reading.keep(SoundFile(data)).audio()
    return joined([_open_link(data, *link) for link in links])


def _open_link(data: FileBytes, start: int, end: int, for_libsndfile: bool) -> Audio:
    if not for_libsndfile:
        from basilar.io.ffmpeg_decoder import open_container

        return open_container(data, start, end, "ogg")

    def decode(size: int) -> Blocks:
        with SoundFile(Excerpt(data, start, end)) as file:
            yield from file.audio().decode(size)

    with SoundFile(Excerpt(data, start, end)) as file:
        audio: Audio = file.audio()
    return audio._replace(decode=decode)


def _links(data: FileBytes, at: int) -> Iterator[tuple[int, int, bool]]:
    """The start and end of each link of the chain, and whether it is Vorbis or Opus alone."""
    start, for_libsndfile = at, False
    next_page: dict[int, int] = {}  # of each stream that has begun and not ended
    while at < data.size:
        header = data.read(at, _PAGE.size)
        if not b"OggS".startswith(header[:4]):
            raise Unreadable(f"it is damaged: there is no page at byte {at}")
        if len(header) < _PAGE.size:
            raise Unreadable(CUT)
        _, flags, stream, number, checksum, segments = _PAGE.unpack(header)
        body = at + _PAGE.size + segments
        end = body + sum(data.read(at + _PAGE.size, segments))
        if end > data.size:
            raise Unreadable(CUT)
        if _checksum(data.read(at, end - at)) != checksum:
            raise Unreadable(f"it is damaged or cut short in the page at byte {at}")
        if flags & _FIRST:
            if stream in next_page:
                raise Unreadable(f"{CUT}, and another stream follows")
            codec = data.read(body, 7)
            for_libsndfile = not next_page and codec in (b"\1vorbis", b"OpusHea")
        elif next_page.get(stream) != number:
            raise Unreadable(_HOLE)
        next_page[stream], at = number + 1, end
        if flags & _LAST:
            del next_page[stream]
        if not next_page:
            yield start, end, for_libsndfile
            start = at = tags.skip(data, end)
    if next_page:
        raise Unreadable(f"{CUT}: its stream has no last page")


def _checksum(page: bytes) -> int:
    # Ogg's CRC is zlib's with the bits in the other order, and without the two inversions.
    blank = page[:22] + bytes(4) + page[26:]
    crc = zlib.crc32(blank.translate(_REVERSED_BITS), 0xFFFFFFFF) ^ 0xFFFFFFFF
    return int.from_bytes(crc.to_bytes(4, "little").translate(_REVERSED_BITS))
