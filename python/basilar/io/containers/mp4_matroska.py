"""MP4 (with M4A) and Matroska (with WebM): trees in which each element states its size."""

import zlib

from basilar.io.containers import tags
from basilar.io.decoder import Audio, Blocks
from basilar.io.file_bytes import CUT, JOINED, FileBytes, Unreadable

EBML = b"\x1a\x45\xdf\xa3"
_SEGMENT, _CLUSTER, _CRC_32 = b"\x18\x53\x80\x67", b"\x1f\x43\xb6\x75", b"\xbf"
# What a cluster holds (RFC 9559). The elements of a segment have names of four bytes.
_SHORT_NAMES = (b"\xe7", b"\xa7", b"\xab", b"\xa3", b"\xa0", b"\xec", b"\x58\x54", _CRC_32)


def open_mp4(data: FileBytes, start: int) -> Audio:
    from basilar.io.ffmpeg_decoder import open_container

    at, names = start, []
    while at < data.size:
        size, name = data.number(at, 4), data.read(at + 4, 4)
        if size == 1:
            size = data.number(at + 8, 8)
        elif size == 0 and name == b"mdat":
            size = data.size - at
        if not 8 <= size <= data.size - at:
            if tags.skip(data, at) == data.size:
                break
            raise Unreadable(f"it is damaged or cut short at byte {at}")
        names.append(name)
        at += size
    if names.count(b"moov") > 1 or names.count(b"ftyp") > 1:
        raise Unreadable(JOINED)
    if b"moov" not in names or b"mdat" not in names or names[-1] == b"moof":
        raise Unreadable(f"{CUT}, or was never finished")
    return open_container(data, start, at, "mp4")


def open_matroska(data: FileBytes, start: int) -> Audio:
    from basilar.io.ffmpeg_decoder import open_container

    audio = open_container(data, start, data.size, "matroska")

    def decode(size: int) -> Blocks:
        _check_elements(data, start)
        return audio.decode(size)

    return audio._replace(decode=decode)


def _check_elements(data: FileBytes, start: int) -> None:
    """Walk down to the blocks of sound, since FFmpeg steps over damage between them."""
    at, cluster_end = start, None
    while at < data.size:
        name = data.read(at, _width(data, at))
        if name == EBML and at > start:
            raise Unreadable(JOINED)
        if len(name) != 4 and name not in _SHORT_NAMES:
            if tags.skip(data, at) == data.size:
                return
            raise Unreadable(f"it is damaged at byte {at}")
        width = _width(data, at + len(name))
        size = data.number(at + len(name), width) % 2 ** (7 * width)
        body = at + len(name) + width
        is_parent = name in (_SEGMENT, _CLUSTER)
        end = None if is_parent and size == 2 ** (7 * width) - 1 else body + size  # live: unknown
        if (end or body) > data.size:
            raise Unreadable(CUT)
        if name == _CRC_32 and cluster_end:
            crc = 0
            for piece in data.pieces(body + size, cluster_end):
                crc = zlib.crc32(piece, crc)
            if crc != data.number(body, 4, "little"):
                raise Unreadable(f"it is damaged in the cluster at byte {at}")
        cluster_end = end if name == _CLUSTER else None
        at = body if is_parent else body + size


def _width(data: FileBytes, at: int) -> int:
    """A number's leading zeros give its width in bytes."""
    return 9 - data.number(at, 1).bit_length()
