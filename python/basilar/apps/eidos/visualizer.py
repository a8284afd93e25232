"""The command `visualize_auditory_signals`."""

from argparse import Namespace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from basilar.apps.eidos.command import Flags, run
from basilar.apps.eidos.features import CENTER_FREQUENCIES
from basilar.io.atomic import atomic_path
from basilar.io.npz import Npz, opened, read_npy
from basilar.io.overwrite import check_output, unless_marked

_SMOOTHING_SECONDS = 0.005
_LOG_RANGE = 1e-5
_MARK, _MARKED_FORMATS = "made by visualize_auditory_signals", ("png", "svg", "pdf", "eps", "ps")
_MAX_PANELS = 32


def main() -> None:
    flags = Flags("Draw the magnitudes in a file that auditory_feature_extractor wrote.")
    flags.add("input_signal_file", "", "npy or npz, with arrays of (channels, time)")
    flags.add("output_image_file", "", "its suffix sets the format; without it a window opens")
    flags.add("figure_dpi", None, "dots per inch", float)
    flags.add("color_map", "jet", "any of Matplotlib's")
    flags.add("color_log_norm", False, "logarithmic colours, over five decades below the peak")
    flags.add("show_colorbar", True, "draw the scale of colours")
    flags.add("time_smooth", False, "average over blocks of 5 ms, and give time in seconds")
    flags.add("input_sample_rate", -1.0, "columns per second, for --time_smooth")
    flags.add("x_axis_start", -1, "the first column shown, counted after smoothing")
    flags.add("x_axis_end", -1, "the end of those shown; below 1, the signal's")
    flags.add("overwrite", False, "replace a file that is not such a picture")
    run(flags, visualize)


def visualize(flags: Namespace) -> int:
    if not flags.input_signal_file:
        raise ValueError("give --input_signal_file")
    if flags.time_smooth and not 0 < flags.input_sample_rate < np.inf:
        raise ValueError("--time_smooth needs --input_sample_rate, which the file does not record")
    if flags.figure_dpi is not None and not 10 <= flags.figure_dpi <= 2400:
        raise ValueError(f"--figure_dpi must be from 10 to 2400, not {flags.figure_dpi:g}")
    panels, cf = _read(flags.input_signal_file)

    from matplotlib.figure import Figure

    layout: dict[str, Any] = {
        "figsize": (9, 0.8 + 2.6 * len(panels)),
        "dpi": flags.figure_dpi,
        "layout": "constrained",
    }
    if not flags.output_image_file:
        from matplotlib import pyplot

        _draw(pyplot.figure(**layout), panels, cf, flags)
        if pyplot.gcf().canvas.required_interactive_framework is None:
            raise ValueError("no window can be opened here; give --output_image_file")
        pyplot.show()
        return 0
    figure, path = Figure(**layout), Path(flags.output_image_file)
    check_output(path, flags.overwrite, unless_marked(_MARK, "this command"))
    _draw(figure, panels, cf, flags)
    kind = path.suffix[1:].lower() or "png"
    metadata = {"Creator": _MARK} if kind in _MARKED_FORMATS else None
    with atomic_path(path) as temporary:
        figure.savefig(temporary, format=kind, metadata=metadata)
    return 0


def _read(path: str) -> tuple[dict[str, NDArray[Any]], NDArray[Any] | None]:
    with opened(path) as file:
        is_npy = file.read(6) == np.lib.format.MAGIC_PREFIX
        file.seek(0)
        panels = (
            {Path(path).name: read_npy(file, Path(path).stat().st_size, "it")}
            if is_npy
            else Npz(file).arrays()
        )
    if "format_version" in panels:
        raise ValueError(f"{path} is one of basilar's own files; draw it with 'basilar plot'")
    cf = panels.pop(CENTER_FREQUENCIES, None)
    if not 1 <= len(panels) <= _MAX_PANELS:
        raise ValueError(f"{path} has {len(panels)} signals; a picture has 1 to {_MAX_PANELS}")
    for name, values in panels.items():
        if np.ndim(values) != 2 or values.size == 0 or values.dtype.kind not in "fiub":
            raise ValueError(f"{path}: {name} is not an array of numbers by channel and time")
        if cf is not None and cf.shape != values.shape[:1]:
            raise ValueError(f"{path}: {name} has {len(values)} channels, but {cf.size} CFs")
        if not np.isfinite(values).all():
            raise ValueError(f"{path}: {name} holds NaN or infinity")
    return panels, cf


def _draw(figure: Any, panels: dict[str, NDArray[Any]], cf: Any, flags: Namespace) -> None:
    from matplotlib import colors, pyplot

    from basilar.plot.axes import COLUMNS, ChannelAxis

    block, scale = 1, 1.0
    if flags.time_smooth:
        block = max(1, round(_SMOOTHING_SECONDS * flags.input_sample_rate))
        scale = block / flags.input_sample_rate
    axes = figure.subplots(len(panels), squeeze=False).flat
    for (name, values), ax in zip(panels.items(), axes, strict=True):
        columns = -(-values.shape[1] // block)
        start = max(0, flags.x_axis_start)
        end = min(columns, flags.x_axis_end) if flags.x_axis_end >= 1 else columns
        if start >= end:
            raise ValueError(f"--x_axis_start and --x_axis_end leave none of {columns} columns")
        # A window can be zoomed, but a file shows no more columns than it has pixels.
        pooled = block * (-((start - end) // COLUMNS) if flags.output_image_file else 1)
        image = _mean_magnitudes(values[:, start * block : end * block], pooled)
        peak = image.max() or 1
        log = colors.LogNorm(_LOG_RANGE * peak, peak, clip=True)
        right = start + image.shape[1] * pooled // block
        drawn = ax.imshow(
            np.maximum(image, _LOG_RANGE * peak) if flags.color_log_norm else image,
            pyplot.get_cmap(flags.color_map),
            log if flags.color_log_norm else colors.Normalize(0, peak),
            aspect="auto",
            interpolation_stage="data",
            origin="lower",
            extent=(start * scale, right * scale, -0.5, len(values) - 0.5),
        )
        ax.set(
            xlim=(start * scale, end * scale), xlabel="time (s)" if flags.time_smooth else "column"
        )
        ax.set_title(name, loc="left", fontsize="medium", parse_math=False)
        ChannelAxis(ax, cf, len(values)).place(drawn)
        if flags.show_colorbar:
            figure.colorbar(drawn, ax=ax, pad=0.01)


def _mean_magnitudes(values: NDArray[Any], block: int) -> NDArray[Any]:
    starts = np.arange(0, values.shape[1], block)
    sums = np.array([np.add.reduceat(np.abs(row, dtype=float), starts) for row in values])
    means: NDArray[Any] = sums / np.diff(starts, append=values.shape[1])
    return means
