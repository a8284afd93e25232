"""Pictures with true seconds and hertz. Each function draws on `ax`, or on a new figure.

All take a `title`. Those that draw in colours also take `vmin`, `vmax`, `cmap` and `colorbar`.
"""

from basilar.plot.auditory_image import auditory_image as auditory_image
from basilar.plot.auditory_image import pitchogram as pitchogram
from basilar.plot.cochleagram import cochleagram as cochleagram
from basilar.plot.spikegram import spikegram as spikegram
from basilar.plot.spikes import psth as psth
from basilar.plot.spikes import raster as raster
from basilar.plot.waveform import traces as traces
from basilar.plot.waveform import waveform as waveform
