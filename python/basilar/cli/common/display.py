"""What a long command shows on standard error."""

import sys

import typer

from basilar.io.progress import progress_bar as progress_bar


def name_skipped(reason: str) -> None:
    print(f"basilar: skipped: {typer.format_filename(reason)}", file=sys.stderr)
