"""One audio file into features or a sparse code, in memory that does not grow with the sound."""

import os
from collections.abc import Callable, Iterator, Sequence
from itertools import groupby
from typing import TYPE_CHECKING, Any, Unpack

from basilar.ahead import made_ahead
from basilar.arguments import whole
from basilar.corpus.source import Source
from basilar.frames import Frames
from basilar.io.atomic import StrPath
from basilar.lca.dictionary import Dictionary, default_dictionary
from basilar.lca.encoding import encode, encode_blocks
from basilar.lca.solvers import Solver
from basilar.lca.spikegram import Spikegram
from basilar.pipeline.model import Model
from basilar.pipeline.pipeline import Pipeline, as_pipeline
from basilar.pipeline.request import Options
from basilar.pipeline.result import Result
from basilar.resample import resample_blocks
from basilar.samples import Samples, as_rate, join_blocks

if TYPE_CHECKING:
    from basilar.io.audio_reader import Channel

DictionaryChoice = Dictionary | Callable[[float], Dictionary | None] | None

_SAMPLES_AT_ONCE = 1 << 20


def extract_file(
    path: StrPath,
    pipeline: Pipeline | Model,
    *,
    channel: int | None = None,
    **options: Unpack[Options],
) -> Result:
    """What `pipeline(load(path, channel), **options)` gives. Two ears take a stereo file."""
    return extract_files([path], as_pipeline(pipeline), channel, options)[0]


def extract_files(
    paths: Sequence[StrPath], pipeline: Pipeline, channel: int | None, options: Options
) -> list[Result]:
    """Short files of one rate go through as one call, in which a model may give each a lane."""
    pipeline.require_sound()
    _check_channel(channel)
    if pipeline.ears == 2 and channel is not None:
        raise ValueError("a model with two ears reads both channels of the file, not one")
    options = pipeline.options | options
    level, options["level"] = options.get("level"), None
    read: Channel = "all" if pipeline.ears == 2 else channel
    sources = [Source(path, level, read, _SAMPLES_AT_ONCE) for path in paths]
    for path, source in zip(paths, sources, strict=True):
        if pipeline.ears == 2 and source.channels != 2:
            raise ValueError(
                f"two ears need a file with two channels, and {path} has {source.channels}"
            )
    nonlinear = not pipeline._is_linear(sources[0].fs, options)
    if nonlinear:
        for source in sources:
            source.measure()
    if any(source.most_samples() > _SAMPLES_AT_ONCE for source in sources):
        results = [
            pipeline._run_blocks(source.blocks(), source.fs, source.most_samples(), options)
            for source in sources
        ]
    else:
        sounds = [join_blocks(source.blocks()) for source in sources]
        results = []
        for fs, group in groupby(zip(sources, sounds, strict=True), lambda pair: pair[0].fs):
            results += pipeline([sound for _, sound in group], fs, **options)
    return [
        Result(
            dict(result),
            {
                **result.config,
                "level": level,
                "source": {"path": os.fspath(path), "channel": channel}
                | ({"db_spl": source.db_spl()} if nonlinear else {}),
            },
        )
        for path, source, result in zip(paths, sources, results, strict=True)
    ]


def encode_file(
    path: StrPath,
    *,
    dictionary: DictionaryChoice = None,
    solver: Solver | None = None,
    pad: bool = True,
    level: float | None = None,
    channel: int | None = None,
    device: str = "cpu",
    threads: int | None = None,
) -> Spikegram:
    """What `encode` gives for the file's sound, resampled if the dictionary has another rate.

    `dictionary` may be a function of the file's rate, such as `Dictionary.compressive`.
    """
    options = {"solver": solver, "pad": pad, "device": device, "threads": threads}
    return encode_files([path], dictionary, level, channel, **options)[0]


def encode_files(
    paths: Sequence[StrPath],
    dictionary: DictionaryChoice,
    level: float | None,
    channel: int | None,
    **options: Any,
) -> list[Spikegram]:
    """All take the first one's dictionary. Short files go through as one batch, to fill a GPU."""
    _check_channel(channel)
    sources = [Source(path, level, channel, _SAMPLES_AT_ONCE) for path in paths]
    chosen = dictionary(sources[0].fs) if callable(dictionary) else dictionary
    fs = chosen.fs if isinstance(chosen, Dictionary) else sources[0].fs
    short = [source for source in sources if source.most_samples() <= _SAMPLES_AT_ONCE]

    def blocks(source: Source) -> Iterator[Samples]:
        return resample_blocks(source.blocks(), source.fs, fs)

    def alone(source: Source) -> Spikegram:
        sound = (
            blocks(source) if source in short else made_ahead(blocks(source), options["threads"])
        )
        return encode_blocks(sound, fs, dictionary=chosen, **options)

    batched: dict[Source, Spikegram] = {}
    if len(short) > 1:
        clips = [join_blocks(blocks(source)) for source in short]
        batched = dict(zip(short, encode(clips, fs, dictionary=chosen, **options), strict=True))
    codes = [batched[source] if source in batched else alone(source) for source in sources]
    for path, code in zip(paths, codes, strict=True):
        code.source = {"path": os.fspath(path), "channel": channel, "level": level}
    return codes


def dictionary_at(choice: DictionaryChoice, source_fs: float | None) -> DictionaryChoice:
    """The choice made for `source_fs`, if that is given, whatever rate the files have."""
    if source_fs is None:
        return choice
    fs = as_rate(source_fs)
    chosen = (choice(fs) if callable(choice) else choice) or default_dictionary(fs)
    if isinstance(chosen, Dictionary) and chosen.fs != fs:
        raise ValueError(f"the dictionary is at {chosen.fs} Hz, not at the source_fs of {fs} Hz")
    return chosen


def require_a_frame(frames: Frames | None, seconds: float) -> None:
    """Refuse a frame longer than the longest sound, unless that is under the default frame too."""
    if frames and frames.length > max(seconds, Frames.length):
        raise ValueError(
            f"no frame of {frames.length:g} s fits into the longest input, of {seconds:.3g} s; "
            "a frame's length is in seconds, so 25 ms is 0.025"
        )


def _check_channel(channel: int | None) -> None:
    if channel is not None:
        whole("channel", channel, 0, 2**16)
