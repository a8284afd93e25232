"""Tar files in WebDataset's convention: the members of a sample share a name up to its first dot.

Members are read where they lie. Nothing is ever extracted.
"""

import json
import posixpath
import sys
from collections import Counter
from collections.abc import Container, Iterator
from typing import IO

from basilar.corpus.recording import Recording, check_key
from basilar.io.audio_file import Member

COMPRESSED_SUFFIXES = (".tar.gz", ".tgz", ".tar.bz2", ".tar.xz", ".tar.zst")

_MAX_TEXT_BYTES = 1 << 24
_PIECE = 1 << 16


def read_tars(paths: list[str], suffixes: Container[str], left_out: list[str]) -> list[Recording]:
    """Their members with one of the `suffixes`. `left_out` gets those of samples with none.

    A key is the member's name without its suffix. Where that is not unique, it keeps the suffix,
    or has the tar file's name before it.
    """
    found = [each for path in paths for each in _read_tar(path, suffixes, left_out)]
    uses = Counter(each.key for each in found)
    root = posixpath.commonprefix(paths).replace("\\", "/").rfind("/") + 1
    return [
        each
        if uses[each.key] == 1
        else each._replace(key=f"{each.path[root:-4]}/{each.key}".replace("\\", "/"))
        for each in found
    ]


def _read_tar(path: str, suffixes: Container[str], left_out: list[str]) -> Iterator[Recording]:
    with open(path, "rb") as file:  # noqa: PTH123
        members = _members(path, file, left_out)
        sounds = {
            name: stem
            for name in members
            for stem, suffix in [posixpath.splitext(name)]
            if suffix.lower() in suffixes
        }
        uses, samples = Counter(sounds.values()), set(map(_sample, sounds))
        left_out += (f"{path}/{name}" for name in members if _sample(name) not in samples)
        for name, stem in sounds.items():
            check_key(name, path)
            tags = _label_and_speaker(file, members, _sample(name))
            yield Recording(stem if uses[stem] == 1 else name, path, "", members[name], *tags)


def _sample(name: str) -> str:
    return name[: dot if (dot := name.find(".", name.rfind("/") + 1)) >= 0 else None]


def _members(path: str, file: IO[bytes], left_out: list[str]) -> dict[str, Member]:
    """tarfile takes a damaged header for the end. So here only zeros may follow an archive, or
    else another archive, as `cat` joins them."""
    import tarfile

    members: dict[str, Member] = {}
    links: dict[str, str] = {}
    size, at = file.seek(0, 2), 0
    while at < size or not at:
        file.seek(at)
        try:
            with tarfile.TarFile(fileobj=file) as tar:
                while entry := tar.next():
                    tar.members.clear()  # type: ignore[attr-defined]  # it would keep them all
                    name = posixpath.normpath(entry.name)
                    if entry.isdir() or posixpath.basename(name).startswith("."):
                        continue
                    if name in members:
                        raise ValueError(f"cannot read {path}: it holds {name} twice")
                    if entry.isreg() and not entry.issparse():
                        members[name] = Member(path, name, entry.offset_data, entry.size)
                    else:
                        folder = posixpath.dirname(name) if entry.issym() else ""
                        links[name] = posixpath.normpath(posixpath.join(folder, entry.linkname))
                at = tar.offset
        except tarfile.TarError as error:
            raise ValueError(
                f"cannot read {path}: it is damaged, cut short or no plain tar file ({error})"
            ) from None
        if at >= size:
            raise ValueError(f"cannot read {path}: it is cut short, with no mark of its end")
        file.seek(end := at)
        while piece := file.read(_PIECE):
            at += len(piece) - len(rest := piece.lstrip(b"\0"))
            if rest:
                break
        if at < size and (at % tarfile.BLOCKSIZE or at == end):
            raise ValueError(f"cannot read {path}: it is damaged at byte {at}")
    for name, target in links.items():
        if target in members:
            members[name] = members[target]._replace(name=name)
        else:
            left_out.append(f"{path}/{name}")
    return members


def _label_and_speaker(file: IO[bytes], members: dict[str, Member], sample: str) -> list[str]:
    def read(suffix: str) -> str:
        if not (member := members.get(sample + suffix)):
            return ""
        if member.size > _MAX_TEXT_BYTES:
            raise ValueError(f"over {_MAX_TEXT_BYTES:,} bytes is too long for a {suffix} file")
        file.seek(member.offset)
        return file.read(member.size).decode("utf-8-sig")

    def field(*names: str) -> str:
        values = map(fields.get, names) if isinstance(fields, dict) else ()
        return next((str(value) for value in values if isinstance(value, str | int)), "")

    try:
        fields = json.loads(read(".json") or "{}")
        label = read(".cls") or read(".txt") or field("label", "text")
    except (ValueError, RecursionError) as error:
        raise ValueError(f"cannot read the label of {sample} in {file.name}: {error}") from None
    return [sys.intern(" ".join(text.split())) for text in (label, field("speaker", "speaker_id"))]
