"""The inverse of a gammatone bank.

Each channel is filtered again, backward in time, which undoes its phase. The sum
then differs from the sound only by the bank's summed power response, which is divided out.
"""

import math
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from basilar.apps.resynthesis.target import Target, dot
from basilar.checks.samples import Samples
from basilar.data.signal import Signal

_RINGING_SECONDS = 0.25  # in which the narrowest gammatone dies away
_MIN_FLOOR = 1e-7  # of the power response; a lower one would amplify rounding
_MAX_FLOOR = 1e-2  # a higher one would lower the level within the range too
_START_ITERATIONS, _END_ITERATIONS = 20, 200  # the output holds little of the last millisecond


def is_filterbank(signal: Signal, config: Mapping[str, Any]) -> bool:
    """Whether it is the plain output of linear filters."""
    bank = config["models"][0]
    is_plain = signal.fs == config["fs"] and config["frames"] is None and not bank.get("rectify")
    return (
        is_plain and bank["name"].startswith("gammatone_") and signal.name == f"{bank['name']}.bm"
    )


def invert_filterbank(target: Target) -> tuple[Samples, float]:
    """The sound and its error."""
    ringing = round(_RINGING_SECONDS * target.fs)
    click = target.silence(2 * ringing)
    click[..., ringing] = 1
    correlation = _there_and_back(target, click)
    summed = target.backward(target.silence(), target.values)
    peak = float(abs(np.fft.rfft(correlation)).max())

    def solved(floor: float) -> tuple[Samples, float]:
        sound = _equalizer(correlation, floor * peak, target.samples)(summed)
        for end, iterations in (
            (np.s_[..., :ringing], _START_ITERATIONS),
            (np.s_[..., -ringing:], _END_ITERATIONS),
        ):
            rest = (
                target.backward(sound, target.values - target.forward(sound)) - floor * peak * sound
            )
            sound[end] += _correction(
                target, rest[end].copy(), correlation, floor * peak, iterations
            )
        return sound, target.error(target.forward(sound))

    # Outside the bank's range the response is weak. Dividing by it restores a sound there, but
    # would amplify the splatter of a mask. As in a Wiener filter, the response therefore gets a
    # floor: the share of the output that no sound explains.
    sound, error = solved(_MIN_FLOOR)
    return solved(min(error**2, _MAX_FLOOR)) if error**2 > _MIN_FLOOR else (sound, error)


def _there_and_back(target: Target, sound: Samples) -> Samples:
    return target.backward(sound, target.forward(sound))


def _equalizer(correlation: Samples, floor: float, samples: int) -> Callable[[Samples], Samples]:
    size = 1 << (samples + correlation.shape[-1]).bit_length()
    gain = 1 / (abs(np.fft.rfft(correlation, size)) + floor)
    return lambda x: np.fft.irfft(np.fft.rfft(x, size) * gain)[..., :samples].astype(np.float32)


def _correction(
    target: Target, rest: Samples, correlation: Samples, floor: float, iterations: int
) -> Samples:
    """At the sound's ends the filters' ringing is cut off, so the division is wrong there.

    Conjugate gradients find the change of one end that accounts for the `rest` of the sum.
    """
    equalized = _equalizer(correlation, floor, rest.shape[-1])
    correction, direction, before = np.zeros_like(rest), np.zeros_like(rest), math.inf
    for _ in range(iterations):
        guess = equalized(rest)
        if not (size := dot(rest, guess)) > 0:
            break
        direction, before = guess + size / before * direction, size
        answer = _there_and_back(target, direction) + floor * direction
        step = size / dot(direction, answer)
        correction += step * direction
        rest -= step * answer
    return correction
