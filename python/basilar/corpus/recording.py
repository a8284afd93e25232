"""One item of a corpus: an audio file, a member of a tar file, or a segment of a file."""

from typing import NamedTuple

from basilar.io.audio_file import Member


class Span(NamedTuple):
    """A segment's place in its file, in seconds. Without an `end`, it runs to the file's."""

    start: float
    end: float | None
    table: str
    """The `segments` file that lists it."""


class Recording(NamedTuple):
    key: str
    """Its path below the inputs' common folder, or its name in a table or a tar file.

    It selects the seed.
    """
    path: str
    """Absolute."""
    output: str
    """Below the output folder."""
    part: Member | Span | None = None
    """Where it lies in the file at `path`, unless it is all of it."""
    label: str = ""
    speaker: str = ""

    @property
    def name(self) -> str:
        """For messages. Unlike the path, it tells the parts of one file apart."""
        if self.part is None:
            return self.path
        return str(self.part) if isinstance(self.part, Member) else f"{self.key} in {self.path}"

    @property
    def file(self) -> str | Member:
        """The audio file that holds it."""
        return self.part if isinstance(self.part, Member) else self.path

    @property
    def span(self) -> Span | None:
        return self.part if isinstance(self.part, Span) else None


def check_key(key: str, place: str) -> None:
    """A key becomes a path below the output folder, so it must not lead out of it."""
    if {"", ".", ".."} & set(key.replace("\\", "/").split("/")):
        raise ValueError(f"{place}: {key!r} cannot name a file in the output folder")
