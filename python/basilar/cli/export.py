from pathlib import Path
from typing import Annotated

import typer

from basilar.cli.common.options import Overwrite, output_option
from basilar.io.atomic import atomic_path
from basilar.io.overwrite import check_output, unless_starts
from basilar.sparse.dictionary import Dictionary


def export(
    dictionary: Annotated[
        Path, typer.Argument(metavar="IN", help="A saved dictionary, or a code that holds one.")
    ],
    output: Annotated[Path | None, output_option("The text file. [default: print it]")] = None,
    overwrite: Overwrite = False,
) -> None:
    """Write a dictionary as text, for C++ and C programs."""
    spelling = Dictionary.load(dictionary).spelling
    if output is None:
        print(spelling)
        return
    if output.suffix.lower() == ".npz":
        raise ValueError(f"the output is text, so name it {output.with_suffix('.txt')}")
    objection = unless_starts(r"fs=[\d.]+:length=\d+:stride=\d+:cf=", "basilar export")
    check_output(output, overwrite, objection, [dictionary])
    with atomic_path(output) as temporary:
        temporary.write_text(spelling + "\n")
