"""Whole corpora, from Python."""

from typing import Any

from basilar.corpus.inputs import Inputs
from basilar.corpus.jobs import Encoding, Extraction
from basilar.corpus.one_file import DictionaryChoice, dictionary_at
from basilar.corpus.run import Progress, Report, run_corpus
from basilar.io.atomic import StrPath
from basilar.lca.solvers import Solver
from basilar.pipeline.model import Model
from basilar.pipeline.pipeline import Pipeline, as_pipeline


def extract_corpus(
    inputs: Inputs,
    output: StrPath,
    pipeline: Pipeline | Model,
    *,
    channel: int | None = None,
    source_fs: float | None = None,
    overwrite: bool = False,
    threads: int | None = None,
    scheduler: Any = None,
    progress: Progress | None = None,
) -> Report:
    """Save a pipeline's result for each recording, in a folder that mirrors the inputs.

    `inputs` are audio files, folders, lists of paths (.txt, .lst, .list) and Kaldi wav.scp files.
    Outputs that are up to date are kept. A bad file is skipped, and named in the report's `failed`.
    `scheduler` is a Dask address or client. `progress` is called with the report as it grows.

    A folder keeps its rate, and a new one takes the commonest, unless `source_fs` sets another.
    A run replaces only earlier results of the same recordings, unless `overwrite` is true.
    """
    pipeline = as_pipeline(pipeline)
    if source_fs is not None:
        options = pipeline.options | {"source_fs": source_fs}
        pipeline = Pipeline(pipeline.models, pipeline.fs, **options)
    threads = pipeline.options.get("threads") if threads is None else threads
    job = Extraction(pipeline, channel)
    return run_corpus(job, inputs, output, threads, scheduler, progress, overwrite)


def encode_corpus(
    inputs: Inputs,
    output: StrPath,
    *,
    dictionary: DictionaryChoice = None,
    solver: Solver | None = None,
    pad: bool = True,
    level: float | None = None,
    channel: int | None = None,
    source_fs: float | None = None,
    overwrite: bool = False,
    device: str = "cpu",
    threads: int | None = None,
    scheduler: Any = None,
    progress: Progress | None = None,
) -> Report:
    """Like `extract_corpus`, but save each recording's sparse code.

    All share one dictionary, to whose rate they are resampled. One given as a function of the
    rate, such as `Dictionary.compressive`, is made for the folder's rate.
    A GPU is used by one process, unless `threads` asks for more.
    """
    job = Encoding(dictionary_at(dictionary, source_fs), solver, pad, level, channel, device)
    return run_corpus(job, inputs, output, threads, scheduler, progress, overwrite)
