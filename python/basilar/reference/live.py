"""Matching pursuit with a receding horizon, as `Encoder` runs it."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from basilar.reference.lca import Floats, project, synthesize
from basilar.reference.pursuit import Pursuit, compressed, overlaps

# Of each segment of about 20 ms.
_SUMS = "samples", "energy", "error", "spikes", "error_per_threshold", "spikes_by_threshold"
_SEGMENT = np.dtype([(name, float) for name in ("peak_power", *_SUMS)])


class Controller:
    """Sets the threshold from the past second, in a sound under 30 s long."""

    def __init__(self, fs: float, hop: int, snr_db: float | None, spike_rate: float | None) -> None:
        self.fs, self.hop, self.snr_db, self.spike_rate = fs, hop, snr_db, spike_rate
        at_48k = 10 ** (1 - 0.09 * snr_db) if snr_db else 1000 / spike_rate if spike_rate else 1
        self.guess_of_level = at_48k * np.sqrt(fs / 48000)
        self.segment_samples = hop * max(1, round(0.02 * fs / hop))
        self.segments = np.zeros(1, _SEGMENT)

    def threshold(self, power: float) -> float:
        self.segments["peak_power"][-1] = max(self.segments["peak_power"][-1], power)
        self.floor_power = floor = max(1e-4 * self.segments["peak_power"].max(), 1e-24)
        past = self.segments[-round(self.fs / self.segment_samples) - 1 :]
        self.level_power = peak = max(floor, past["peak_power"].max())
        wanted = guess = self.guess_of_level * np.sqrt(peak)
        if self.snr_db:
            wanted = _for_snr(past, 10 ** (-self.snr_db / 10), guess, 0.25 * self.fs * peak)
        if self.spike_rate:
            wanted = _for_rate(past, self.spike_rate / self.fs, guess, 0.1 * self.fs)
        lowest = max(0.1 * guess, self.guess_of_level * np.sqrt(floor))
        return float(np.clip(wanted, lowest, 100 * guess))

    def record(self, energy: float, error: float, spikes: int, threshold: float) -> None:
        sums = self.hop, energy, error, spikes, error / threshold, spikes * threshold
        for name, value in zip(_SUMS, sums, strict=True):
            self.segments[name][-1] += value
        if self.segments["samples"][-1] == self.segment_samples:
            self.segments = np.append(self.segments, np.zeros(1, _SEGMENT))


def _for_snr(past: NDArray[np.void], fraction: float, guess: float, min_energy: float) -> float:
    """The error is taken to grow in proportion to the threshold, up to a segment's whole energy."""
    energies, slopes = past["energy"], past["error_per_threshold"]
    guessed_error = fraction * max(min_energy - energies.sum(), 0)
    allowed = fraction * energies.sum() + guessed_error
    threshold = 0.0
    for _ in range(4):  # Newton's method
        lost = slopes * threshold > energies
        threshold = (allowed - energies[lost].sum()) / (slopes[~lost].sum() + guessed_error / guess)
    return float(threshold * allowed / (past["error"].sum() + guessed_error))


def _for_rate(past: NDArray[np.void], density: float, guess: float, guess_samples: float) -> float:
    """The spikes are taken to fall in inverse proportion to the threshold."""
    guessed_spikes = density * guess_samples
    allowed = density * past["samples"].sum() + guessed_spikes
    threshold = (past["spikes_by_threshold"].sum() + guessed_spikes * guess) / allowed
    return float(threshold * max(1, (past["spikes"].sum() + guessed_spikes) / allowed) ** 2)


class OffsetRemover:
    """Takes out the running mean, then rumble, each only while there is much of it."""

    def __init__(self, fs: float, atom_length: int) -> None:
        self.fs, self.turn = fs, np.pi / max(0.025 * fs, 24, atom_length)
        self.reset()

    def reset(self) -> None:
        self.seconds = self.mean = self.power = self.rumble_power = self.steady_power = 0.0
        self.low = self.band = self.rumble_part = 0.0

    def process(self, hop: Floats) -> None:
        """In place."""
        if not hop.any() or self.seconds == hop[-1] == 0:
            return self.reset()
        hop = np.trim_zeros(hop)
        self.seconds = min(self.seconds, 0.25) + len(hop) / self.fs
        weight = len(hop) / self.fs / self.seconds
        self.mean += weight * (hop.mean() - self.mean)
        self.power += weight * (np.mean(hop**2) - self.power)
        least = np.clip((0.01 / self.seconds) ** 2, 0.005, 0.4) * self.power
        if self.seconds >= 0.001:
            hop -= np.clip(self.mean**2 / least - 1, 0, 1) * self.mean

        self.steady_power += weight * (np.mean(hop**2) - self.steady_power)
        rumble = np.empty_like(hop)
        for n, sample in enumerate(hop):  # a state-variable filter
            rumble[n] = self.low = self.low + self.turn * self.band
            under = self.low + np.sqrt(2) * self.band
            self.band += self.turn * (sample - under)
            hop[n] -= self.rumble_part * under
        self.rumble_power += weight * (np.mean(rumble**2) - self.rumble_power)
        self.rumble_part = np.clip(
            self.rumble_power / (0.25 * self.steady_power + 1e-300) - 1, 0, 1
        )


def causal_pursuit(
    sound: ArrayLike,
    fs: float,
    atoms: Floats,
    stride: int,
    latency: float,
    max_active: int,
    *,
    threshold: float | None = None,
    snr_db: float | None = None,
    spike_rate: float | None = None,
) -> Floats:
    """Coefficients of a sound that starts at once, laid out as by `Spikegram.dense`."""
    sound = np.array(sound, float)
    length, reach = atoms.shape[1], (atoms.shape[1] - 1) // stride
    frames = int(latency * fs / stride + 1e-9)
    hop = max(1, min(frames // 4, int(0.01 * fs / stride + 1e-9)))
    window, span = frames * stride, (frames - 1) * stride + length
    horizon, gram = min(frames, hop + 2 * reach), overlaps(atoms, stride)
    controller = Controller(fs, hop * stride, snr_db, spike_rate)
    if threshold is None:
        remover = OffsetRemover(fs, length)
        for start in range(0, len(sound), hop * stride):
            remover.process(sound[start : start + hop * stride])

    before = max(frames, reach) + hop  # frames of padding
    sound = np.pad(sound, (before * stride, span + hop * stride))
    end = -(-(len(sound) - span) // stride) - hop
    decoded = np.zeros_like(sound)
    code, bands = np.zeros((len(atoms), end + frames)), np.zeros(len(atoms))
    for first in range(before + hop - frames, end, hop):
        start = first * stride
        heard = sound[start : start + window]
        known = np.pad(heard, (0, max(0, span - window)))[:span]
        level = threshold or controller.threshold(np.mean(heard**2))
        thresholds = np.full((len(atoms), horizon), level)
        if threshold is None and snr_db is None:
            kept = np.exp(-hop * stride / (0.135 * fs))
            bands = kept * bands + (1 - kept) * np.mean(
                project(known, atoms, stride)[:, :hop] ** 2, 1
            )
            thresholds *= compressed(bands[:, None] / controller.level_power * 16000 / fs, 0.15)
            moment = np.mean(heard[: int(0.025 * fs)] ** 2)
            thresholds *= compressed(moment / controller.level_power, 0.1)
            lowest = level * np.sqrt(controller.floor_power / controller.level_power)
            thresholds = np.maximum(thresholds, lowest)
        thresholds[:, : max(0, before - reach - first)] = np.inf

        matches = project(known - decoded[start:][:span], atoms, stride)[:, :horizon]
        pursuit = Pursuit(matches, gram, negligible=0.02 * level)
        pursuit.pick(thresholds, min(max_active, thresholds.size))
        pursuit.refit(thresholds)
        a = np.where(np.abs(pursuit.code) > thresholds, pursuit.code, 0)[:, :hop]
        code[:, first : first + hop] = a
        decoded[start:][:span] += synthesize(a, atoms, stride, span)
        oldest = slice(start, start + hop * stride)
        error = np.sum((sound[oldest] - decoded[oldest]) ** 2)
        controller.record(np.sum(sound[oldest] ** 2), error, int(np.count_nonzero(a)), level)
    coefficients: Floats = code[:, before - reach : end]
    return coefficients
