"""A progress bar on standard error."""

from typing import Any


def progress_bar(*columns: Any) -> Any:
    """Shown only on a terminal, and only while it runs."""
    from rich.console import Console
    from rich.progress import Progress

    console = Console(stderr=True)
    return Progress(*columns, console=console, transient=True, disable=not console.is_terminal)
