from collections.abc import Iterable
from pathlib import Path
from typing import Annotated

import typer

from basilar.apps.resynthesis import Resynthesis, resynthesize
from basilar.checks.samples import Samples
from basilar.cli.common.options import Overwrite, Threads, output_option
from basilar.corpus.datasets.outputs import find_places, holds_many, load_meta, load_saved
from basilar.corpus.existing_output import is_recording_of
from basilar.io.overwrite import check_output, unless_marked
from basilar.sparse.spikegram import Spikegram

_MARK = "made by basilar decode"


def decode(
    saved: Annotated[
        Path,
        typer.Argument(
            metavar="IN", help="What 'encode' or 'extract' saved, or its output folder."
        ),
    ],
    output: Annotated[Path, output_option("The .wav, .flac, .ogg or .mp3 to write.")],
    subtype: Annotated[
        str | None, typer.Option(help="Such as PCM_16. [default: float for WAV, 24 bits for FLAC]")
    ] = None,
    key: Annotated[str | None, typer.Option(help="Which recording of the folder.")] = None,
    name: Annotated[
        str | None, typer.Option("--from", help="Which of a result's outputs to use.")
    ] = None,
    healthy: Annotated[
        bool, typer.Option("--healthy", help="Give a healthy ear an impaired one's response.")
    ] = False,
    iterations: Annotated[
        int, typer.Option(help="The most steps of descent, for all but a gammatone's bm.")
    ] = 200,
    overwrite: Overwrite = False,
    threads: Threads = None,
) -> None:
    """Turn a sparse code or a model's output back into sound."""
    from basilar.io.audio_writer import write_audio

    if holds_many(saved) != (key is not None):
        raise ValueError("give an .npz file, or an output folder and the --key of one recording")
    place = saved if key is None else find_places(saved, [key])[0]
    loaded = load_saved(place)
    if isinstance(loaded, Spikegram) and (name or healthy):
        raise ValueError(f"--from and --healthy are for a model's output, and {place} is a code")

    def objection(path: Path) -> str | None:
        if is_recording_of(load_meta(place), path):  # which may itself have been decoded
            return f"is the recording that {place} was made from"
        return unless_marked(_MARK, "basilar decode")(path)

    check_output(output, overwrite, objection, [saved])
    sound: Spikegram | Resynthesis
    blocks: Iterable[Samples]
    if isinstance(loaded, Spikegram):
        sound, blocks, ears, remark = loaded, loaded.decode_blocks(threads), 1, ""
    else:
        sound = resynthesize(loaded, name, healthy=healthy, iterations=iterations, threads=threads)
        blocks, ears, remark = [sound.samples], sound.samples.ndim, f", error {sound.error:.2%}"
    write_audio(output, blocks, sound.fs, ears, subtype, comment=_MARK)
    print(f"{typer.format_filename(output)}: {sound.duration:.3f} s at {sound.fs} Hz{remark}")
