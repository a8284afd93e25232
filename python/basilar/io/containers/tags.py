"""The tags and padding that programs put around the sound of any file."""

import re
from collections.abc import Callable, Iterable

from basilar.io.file_bytes import FileBytes, find_words

_SEARCHED = 1 << 20  # bytes, for the end of padding, or of a tag with no size at its start
_APE = b"APETAGEX"
_APE_ITEM = re.compile(rb"...\0[\0-\7]\0\0\0[ -~]{2}", re.DOTALL)
_ID3V2 = re.compile(rb"ID3[\2-\4]\0.[\0-\x7f]{4}", re.DOTALL)
_MARKS = (b"ID3", b"TAG", b"LYRICSBEGIN", _APE)


def skip(data: FileBytes, at: int) -> int:
    """The position after any tags at `at`, and after zeros that follow them or end the file."""
    start = at
    while at < data.size and (end := tag_end(data, at) or _padding_end(data, at, at > start)):
        at = end
    return at


def tag_end(data: FileBytes, at: int) -> int | None:
    head = data.read(at, 32)
    if _ID3V2.match(head):
        size = sum(byte << 7 * (3 - i) for i, byte in enumerate(head[6:10]))
        return at + size + (20 if head[5] & 0x10 else 10)  # with a footer, or without
    if head.startswith(b"TAG"):
        extended = head[3:4] == b"+" and data.read(at + 227, 3) == b"TAG"
        return at + (227 if extended else 128) if at + 128 <= data.size else None
    if head.startswith(_APE):
        is_header = data.number(at + 23, 1) & 0x20
        return at + 32 + (data.number(at + 12, 4, "little") if is_header else 0)
    if head.startswith(b"LYRICSBEGIN"):
        closing = re.search(b"LYRICS(200|END)", data.read(at, _SEARCHED))
        return closing and at + closing.end()
    # An APE tag may have only a footer. Its first item has a size, flags and a key.
    if _APE_ITEM.match(head):
        footer = at + data.read(at, _SEARCHED).find(_APE)
        if footer > at and _ape_items(data, footer) == at:
            return footer + 32
    return None


def trailer_start(
    data: FileBytes,
    start: int,
    item_end: Callable[[FileBytes, int], int | None] = tag_end,
    marks: Iterable[bytes] = (),
) -> int:
    """Where a sound of unstated size ends: at the first of the items that run to the file's end.

    Items are tags, or whatever else `item_end` knows and begins with one of `marks`.
    """
    first = max(start, data.size - _SEARCHED)
    tail = data.read(first, _SEARCHED)
    places = {first + at for at in find_words(tail, (*_MARKS, *marks))}
    footers = [at for at in places if tail.startswith(_APE, at - first)]
    places.update(_ape_items(data, at) - header for at in footers for header in (0, 32))
    starts = {data.size}
    for at in sorted(places, reverse=True):
        if at >= start and item_end(data, at) in starts:
            starts.add(at)
    return min(starts)


def count_zeros(data: FileBytes, at: int) -> int:
    rest = data.read(at, _SEARCHED)
    return len(rest) - len(rest.lstrip(b"\0"))


def _ape_items(data: FileBytes, footer: int) -> int:
    return footer + 32 - data.number(footer + 12, 4, "little")


def _padding_end(data: FileBytes, at: int, after_tag: bool) -> int | None:
    if data.read(at, 1) != b"\0" or data.read(at + 4, 4) == b"ftyp":
        return None
    end = at + count_zeros(data, at)
    return end if after_tag or end == data.size or data.read(end, 11).startswith(_MARKS) else None
