"""The errors that a command reports in one line, as faults of its input and not of its own."""

import os

FAULTS = (OSError, ValueError, MemoryError, ImportError, RuntimeError)


def describe(error: Exception) -> str:
    if isinstance(error, OSError) and error.strerror and error.filename:
        return f"{os.fsdecode(error.filename)}: {error.strerror}"
    return " ".join(str(error).splitlines()) or "out of memory"
