"""The NAL-R prescription of a linear hearing aid (Byrne and Dillon 1986)."""

import numpy as np

from basilar import _core
from basilar.data.audiogram import Audiogram
from basilar.data.sound import Sound
from basilar.scores.pairs import as_lists, channels_of, ears_differ


def nalr(sound: Sound, audiogram: Audiogram | None) -> Sound:
    """The sound with the gain that NAL-R prescribes for this listener, at its own rate and length.

    It is not delayed. If the audiogram's two ears differ, the result has a channel for each.
    Normal hearing leaves the sound as it is.
    """
    channels, (hz, db) = channels_of("the sound", sound), as_lists(audiogram)
    ears = 2 if ears_differ(audiogram) else len(channels)
    rows = [_core.nalr(channels[ear % len(channels)], sound.fs, hz, db, ear) for ear in range(ears)]
    return Sound._of(rows[0] if ears == sound.samples.ndim == 1 else np.stack(rows), sound.fs)
