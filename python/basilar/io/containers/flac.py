"""FLAC (RFC 9639). Its frames are numbered, so the last one shows how long the sound really is."""

from basilar.io.containers import tags
from basilar.io.decoder import Audio, Blocks, SoundFile
from basilar.io.file_bytes import CUT, Excerpt, FileBytes, Reading, Unreadable

_HEADER = b"fLaC", rb"[\0\x80]\0\0\x22"
_BLOCK_SIZES = (0, 192, 576, 1152, 2304, 4608, 0, 0, *(256 << i for i in range(8)))
_SEARCHED = (1 << 15, 1 << 20, 1 << 25)  # bytes at the end, where tags may hold pictures


def open_flac(data: FileBytes, origin: int, reading: Reading) -> Audio:
    info = data.read(origin + 8, 18)
    block, largest = int.from_bytes(info[2:4]), int.from_bytes(info[7:10])
    stated = int.from_bytes(info[13:]) % 2**36  # 0 if the encoder wrote to a pipe
    start, is_last = origin + 4, False
    while not is_last:
        if start + 4 > data.size:
            raise Unreadable(CUT)
        header = data.number(start, 4)
        start, is_last = start + 4 + header % 2**24, header >= 2**31
    if start > data.size:
        raise Unreadable(CUT)

    last, length = _last_frame(data, start, block, stated)
    file = reading.keep(SoundFile(Excerpt(data, origin, data.size) if origin else data))
    if stated not in (0, length):
        data.refuse_second_header(*_HEADER, start, data.size)
        if length < stated:
            raise Unreadable(f"it is damaged or cut short, with {length} of its {stated} samples")
        raise Unreadable(f"its header claims {stated} samples, but it holds {length}")
    audio: Audio = file.audio(length)

    def decode(size: int) -> Blocks:
        data.refuse_second_header(*_HEADER, start, data.size)
        # A frame is at most as large as the header says, or as its samples are.
        limit = last + (largest or 4 * block * audio.channels + 64) if length else start
        if limit < data.size:
            end = tags.trailer_start(data, last)
            if any(piece.strip(b"\0") for piece in data.pieces(limit, end)):
                raise Unreadable("it is damaged: what follows its last frame is not a tag")
        return audio.decode(size)

    return audio._replace(decode=decode)


def _last_frame(data: FileBytes, start: int, block: int, stated: int) -> tuple[int, int]:
    """Its position, and the number of samples up to its end.

    Chance makes valid headers too. So a frame counts only if the one before it is found, or if it
    is the very last and ends at the `stated` length.
    """
    sync = data.read(start, 2)
    for searched in _SEARCHED:
        first = max(start, data.size - searched)
        tail = data.read(first, searched)
        at, later = len(tail), dict[int, tuple[int, int]]()
        while sync and (at := tail.rfind(sync, 0, at)) >= 0:
            if span := _frame_span(tail[at : at + 16], block):
                if span[1] in later:
                    return later[span[1]]
                if first + at == start or (span[1] == stated and not later):
                    return first + at, span[1]
                later[span[0]] = first + at, span[1]
    return start, 0


def _frame_span(header: bytes, block: int) -> tuple[int, int] | None:
    """The frame's first sample and the one after its last, or None if this is no header."""
    if len(header) < 8:
        return None
    size_code, rate_code = divmod(header[2], 16)
    ones = 8 - (header[4] ^ 0xFF).bit_length()  # the number is coded as UTF-8 is
    number, at = header[4] & 0x7F >> ones, 4 + max(1, ones)
    for byte in header[5:at]:
        number = number << 6 | byte & 0x3F
    size = _BLOCK_SIZES[size_code]
    if size_code in (6, 7):
        size = int.from_bytes(header[at : at + size_code - 5]) + 1
        at += size_code - 5
    at += {12: 1, 13: 2, 14: 2}.get(rate_code, 0)
    crc = 0
    for byte in header[: at + 1]:
        crc = _CRC_8[crc ^ byte]
    first = number if header[1] & 1 else number * block
    return (first, first + size) if size and not crc else None


def _crc_8(byte: int) -> int:
    for _ in range(8):
        byte = byte << 1 ^ (0x107 if byte & 0x80 else 0)
    return byte


_CRC_8 = bytes(map(_crc_8, range(256)))
