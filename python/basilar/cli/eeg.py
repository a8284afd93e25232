from functools import partial
from typing import Annotated

import typer

from basilar.cli.common.corpus_run import (
    Inputs,
    Output,
    Scheduler,
    claim_output,
    is_one_file,
    save_stamped,
    show_result,
    show_run,
)
from basilar.cli.common.options import FileChannel, Level, Overwrite, Threads
from basilar.corpus.eeg import EegPrediction, Stage, eeg_corpus
from basilar.data.export import check_csv
from basilar.data.saved_outputs import RESULT_KIND


def eeg(
    inputs: Inputs,
    output: Output,
    output_fs: Annotated[float, typer.Option(metavar="HZ", help="The EEG's sample rate.")],
    stage: Annotated[Stage, typer.Option(help="Whose summed rate to give.")] = "nerve",
    level: Level = None,
    channel: FileChannel = None,
    overwrite: Overwrite = False,
    threads: Threads = None,
    scheduler: Scheduler = None,
) -> None:
    """Save predictors of the EEG for a sound or a corpus, in both polarities."""
    if not is_one_file(inputs, output, scheduler):
        run = partial(eeg_corpus, inputs, output, output_fs, stage, level=level, channel=channel)
        return show_run(
            output, partial(run, overwrite=overwrite, threads=threads, scheduler=scheduler), level
        )
    check_csv(output, {stage: False})
    stamp = claim_output(output, inputs[0], RESULT_KIND, overwrite, [])
    result = EegPrediction(output_fs, stage, level, channel).predict(inputs[0], threads)
    save_stamped(output, result, stamp)
    show_result(output, result)
