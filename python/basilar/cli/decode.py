from pathlib import Path
from typing import Annotated

import typer

from basilar.cli.common.options import Overwrite, Threads, output_option
from basilar.corpus.datasets.outputs import find_places, holds_many, load_meta, load_saved
from basilar.corpus.existing_output import is_recording_of
from basilar.io.overwrite import check_output, unless_marked
from basilar.sparse.spikegram import Spikegram

_MARK = "made by basilar decode"


def decode(
    spikes: Annotated[
        Path, typer.Argument(metavar="IN", help="A code that 'encode' saved, or its output folder.")
    ],
    output: Annotated[Path, output_option("The .wav, .flac, .ogg or .mp3 to write.")],
    subtype: Annotated[
        str | None, typer.Option(help="Such as PCM_16. [default: float for WAV, 24 bits for FLAC]")
    ] = None,
    key: Annotated[str | None, typer.Option(help="Which recording of the folder.")] = None,
    overwrite: Overwrite = False,
    threads: Threads = None,
) -> None:
    """Turn a sparse code back into sound."""
    from basilar.io.audio_writer import write_audio

    if holds_many(spikes) != (key is not None):
        raise ValueError("give an .npz file, or an output folder and the --key of one recording")
    place = spikes if key is None else find_places(spikes, [key])[0]
    code = Spikegram.load(spikes) if key is None else load_saved(place)
    if not isinstance(code, Spikegram):
        raise ValueError(f"{place} is a pipeline's result, not a sparse code")

    def objection(path: Path) -> str | None:
        if is_recording_of(load_meta(place), path):  # which may itself have been decoded
            return f"is the recording that {place} was made from"
        return unless_marked(_MARK, "basilar decode")(path)

    check_output(output, overwrite, objection, [spikes])
    blocks = code.decode_blocks(threads)
    write_audio(output, blocks, code.fs, 1, subtype, comment=_MARK)
    print(f"{typer.format_filename(output)}: {code.duration:.3f} s at {code.fs} Hz")
