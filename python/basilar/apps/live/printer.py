"""Spikes as lines of text."""

import os
import select

from basilar.apps.live.stop import POLL_SECONDS, Stop
from basilar.sparse.causal import Piece


class Printer:
    """Writes each piece at once, with no buffer. When the reader goes away, it asks to stop."""

    def __init__(self, descriptor: int, fs: float, stop: Stop) -> None:
        self._descriptor, self._stop = descriptor, stop
        self._header = f"# sample (at {fs} Hz)\tchannel\tamplitude\n"
        self._open = True

    def write(self, piece: Piece) -> None:
        spikes = piece.sample.tolist(), piece.channel.tolist(), piece.amplitude.tolist()
        lines = "".join(map("{}\t{}\t{:.9g}\n".format, *spikes))  # nine digits keep every bit
        text, self._header = (self._header + lines).encode(), ""
        start = 0
        while self._open and start < len(text):
            if select.select([], [self._descriptor], [], POLL_SECONDS)[1]:
                # A pipe with room takes this much whole and at once, so no line is ever cut.
                end = text.rfind(b"\n", start, start + select.PIPE_BUF) + 1
                try:
                    start += os.write(self._descriptor, text[start:end])
                except BrokenPipeError:
                    self._open = False
                    self._stop.request()
            elif self._stop.requests > 1:
                self._open = False
