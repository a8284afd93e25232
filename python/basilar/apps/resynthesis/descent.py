"""Descent on a sound by L-BFGS."""

from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from basilar._core import REFERENCE_PASCALS
from basilar.apps.resynthesis.target import Target, dot
from basilar.checks.samples import Samples, energy

# Frames are compared under this power, so that faint channels count about as they do in loudness.
_COMPRESSION = 2 / 3
_START_LEVELS = range(-20, 121, 10)  # dB SPL
_HISTORY = 8
_HALVINGS = 12
_SUFFICIENT_DECREASE = 1e-4


_History = deque[tuple[Samples, Samples]]


class _Point(NamedTuple):
    sound: Samples
    loss: float
    output: Samples
    grad_output: Samples


def descend(target: Target, seed: int) -> Iterator[tuple[Samples, float]]:
    """A start, and then each better sound, with its error. It ends when no step helps."""
    wanted = _compressed(target, target.values)

    def at(sound: Samples) -> _Point:
        output = target.forward(sound)
        compressed = _compressed(target, output)
        residual = compressed - wanted
        loss = energy(residual) / 2
        if target.is_rms:
            residual *= _COMPRESSION * compressed / np.maximum(output, np.finfo(np.float32).tiny)
        return _Point(sound, loss, output, residual)

    noise = np.random.default_rng(seed).standard_normal(target.silence().shape, np.float32)
    starts = (at(noise * np.float32(REFERENCE_PASCALS * 10 ** (db / 20))) for db in _START_LEVELS)
    point = min(starts, key=lambda start: start.loss)
    history: _History = deque(maxlen=_HISTORY)
    before = None

    def better(gradient: Samples) -> _Point | None:
        # Without a history, this step would bring a linear loss to zero.
        step = _newton_step(gradient, history, point.loss / energy(gradient))
        for _ in range(_HALVINGS):
            with suppress(ValueError):  # the sound would be louder than the model takes
                trial = at(point.sound - step)
                if trial.loss < point.loss - _SUFFICIENT_DECREASE * abs(dot(gradient, step)):
                    return trial
            step /= 2
        return None

    while True:
        yield point.sound, target.error(point.output)
        gradient = target.backward(point.sound, point.grad_output)
        if not 0 < energy(gradient) < np.inf:
            return
        if before and dot(moved := point.sound - before[0], turned := gradient - before[1]) > 0:
            history.append((moved, turned))
        before = point.sound, gradient
        if (found := better(gradient)) is None and history:
            history.clear()
            found = better(gradient)
        if found is None:
            return
        point = found


def _compressed(target: Target, values: Samples) -> Samples:
    return np.maximum(values, 0) ** np.float32(_COMPRESSION) if target.is_rms else values


def _newton_step(gradient: Samples, history: _History, scale: float) -> Samples:
    """The inverse Hessian that the steps and changes of gradient imply, times `gradient`."""
    step, weights = gradient.copy(), []
    for moved, turned in reversed(history):
        weights.append(dot(moved, step) / dot(moved, turned))
        step -= weights[-1] * turned
    step *= dot(*history[-1]) / energy(history[-1][1]) if history else scale
    for moved, turned in history:
        step += (weights.pop() - dot(turned, step) / dot(moved, turned)) * moved
    return step
