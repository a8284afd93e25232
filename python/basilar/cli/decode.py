from pathlib import Path
from typing import Annotated

import typer

from basilar.cli.common.options import Overwrite, Threads, output_option
from basilar.corpus.existing_output import is_recording_of
from basilar.io.archive import read_meta
from basilar.io.overwrite import check_output, unless_marked
from basilar.sparse.spikegram import Spikegram

_MARK = "made by basilar decode"


def decode(
    spikes: Annotated[Path, typer.Argument(metavar="IN", help="A code that 'encode' saved.")],
    output: Annotated[Path, output_option("The .wav, .flac, .ogg or .mp3 to write.")],
    subtype: Annotated[
        str | None, typer.Option(help="Such as PCM_16. [default: float for WAV, 24 bits for FLAC]")
    ] = None,
    overwrite: Overwrite = False,
    threads: Threads = None,
) -> None:
    """Turn a sparse code back into sound."""
    from basilar.io.audio_writer import write_audio

    code = Spikegram.load(spikes)

    def objection(path: Path) -> str | None:
        if is_recording_of(read_meta(spikes), path):  # which may itself have been decoded
            return f"is the recording that {spikes} was made from"
        return unless_marked(_MARK, "basilar decode")(path)

    check_output(output, overwrite, objection, [spikes])
    blocks = code.decode_blocks(threads)
    write_audio(output, blocks, code.fs, 1, subtype, comment=_MARK)
    print(f"{typer.format_filename(output)}: {code.duration:.3f} s at {code.fs} Hz")
