"""What a long command shows on standard error."""

import sys
from typing import Any

import typer


def progress_bar(*columns: Any) -> Any:
    """Shown only on a terminal, and only while it runs."""
    from rich.console import Console
    from rich.progress import Progress

    console = Console(stderr=True)
    return Progress(*columns, console=console, transient=True, disable=not console.is_terminal)


def name_skipped(reason: str) -> None:
    print(f"basilar: skipped: {typer.format_filename(reason)}", file=sys.stderr)
