from pathlib import Path
from typing import Annotated

import typer

from basilar.cli.common.options import Overwrite, Threads, given, output_option
from basilar.io.atomic import atomic_path
from basilar.io.overwrite import check_report


def contrast(
    corpora: Annotated[
        list[str],
        typer.Argument(
            metavar="[LANGUAGE=]FOLDER...",
            help="For each language, audio with .TextGrid, .lab or .phn alignments.",
        ),
    ],
    output: Annotated[Path, output_option("A folder for table.csv, table.png and cache/.")],
    contrasts: Annotated[
        list[str] | None,
        typer.Option(
            "--contrast",
            "-c",
            help="P-F, VOICED, NAME=p,f/b, or one language's labels as NAME:LANGUAGE=p,f/b. "
            "Repeat it for more. [default: P-F and VOICED]",
        ),
    ] = None,
    features: Annotated[
        list[str] | None,
        typer.Option(
            "--features",
            "-f",
            help="mfcc, mel, slaney, baumgarte, carfac, zilany, lca, or a pipeline's models or "
            "TOML file; add @64/32 to try so many channels. Repeat it for more. "
            "[default: those seven]",
        ),
    ] = None,
    models: Annotated[
        list[str] | None, typer.Option("--model", metavar="cnn|dnn", help="[default: both]")
    ] = None,
    paper: Annotated[
        bool, typer.Option("--paper", help="Use the paper's hyperparameters, for large corpora.")
    ] = False,
    alignments: Annotated[
        list[str] | None,
        typer.Option(
            metavar="LANGUAGE=PATH", help="The folder of its alignments, or an HTK .mlf file."
        ),
    ] = None,
    speakers: Annotated[
        list[str] | None,
        typer.Option(
            "--speaker",
            metavar="LANGUAGE=REGEX",
            help="Finds the speaker in a file's path. [default: a subfolder is a speaker]",
        ),
    ] = None,
    repeats: Annotated[int, typer.Option(help="Of each training.")] = 3,
    control: Annotated[bool, typer.Option(help="Also train on shuffled labels.")] = True,
    seed: int = 0,
    cache: Annotated[Path | None, typer.Option(help="Keep the features here instead.")] = None,
    overwrite: Overwrite = False,
    threads: Threads = None,
) -> None:
    """Compare features on phonemic contrasts, within and across languages."""
    from rich.console import Console
    from rich.text import Text

    from basilar.contrast import CLASSIFIERS, PAPER_CLASSIFIERS, Corpus, run
    from basilar.contrast.table import Cell

    presets = PAPER_CLASSIFIERS if paper else CLASSIFIERS
    if unknown := set(models or ()) - presets.keys():
        raise ValueError(f"--model must be {' or '.join(presets)}, not {min(unknown)!r}")
    folders = _folders(corpora)
    languages = [language for language, _ in folders]
    aligned = _by_language("--alignments", alignments, languages)
    patterns = _by_language("--speaker", speakers, languages)
    chosen = [
        Corpus(folder, language, alignments=aligned.get(language), speaker=patterns.get(language))
        for language, folder in folders
    ]
    csv, picture = output / "table.csv", output / "table.png"
    check_report(csv, ",".join(Cell._fields) + "\n", [picture], "basilar contrast", overwrite)
    output.mkdir(parents=True, exist_ok=True)
    with Console(stderr=True).status("starting") as status:
        table = run(
            chosen,
            cache or output / "cache",
            classifiers={name: presets[name] for name in models or presets},
            repeats=repeats,
            control=control,
            seed=seed,
            threads=threads,
            progress=lambda doing: status.update(Text(doing)),
            **given(contrasts=contrasts, features=features),
        )
    table.save(csv)
    print(table)
    with atomic_path(picture) as temporary:
        table.plot().savefig(temporary, format="png")


def _folders(corpora: list[str]) -> list[tuple[str, Path]]:
    from basilar.contrast.corpus import Corpus, languages_in

    folders = []
    for corpus in corpora:
        language, named, folder = corpus.partition("=")
        if named and not Path(corpus).is_dir():
            folders.append((language, Path(folder).expanduser()))
        else:
            folders += [(Corpus(path).language, path) for path in languages_in(Path(corpus))]
    return folders


def _by_language(option: str, values: list[str] | None, languages: list[str]) -> dict[str, str]:
    pairs = {}
    for value in values or ():
        language, named, pairs[language] = value.partition("=")
        if not named or language not in languages:
            raise ValueError(
                f"{option} must start with {' or '.join(f'{name}=' for name in languages)}, "
                f"unlike {value!r}"
            )
    return pairs
