"""The figures of `basilar characterize`, in few enough colours to be small."""

import io
from pathlib import Path

from PIL import Image

from basilar.apps.characterize import draw, every_pair, survey

for name, figure in draw(survey(every_pair())):
    figure.savefig(drawn := io.BytesIO())
    small = Image.open(drawn).convert("RGB").quantize(64, Image.Quantize.FASTOCTREE)
    small.save(Path(__file__).with_name(f"characteristics_{name}.png"), optimize=True)
