import os
import re
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np

import basilar as bs

HERE = Path(__file__).resolve().parent

os.chdir(HERE / "../..")
page, tutorial = (HERE / "../tutorials/hearing-aid.md").read_text(), {}
exec("\n".join(re.findall(r"^```python\n(.*?)^```", page, re.MULTILINE | re.DOTALL)), tutorial)
audiogram, speech = tutorial["audiogram"], tutorial["speech"]
aided = bs.Sound(tutorial["aided"].numpy(), speech.fs)

figure, (left, right) = plt.subplots(1, 2, figsize=(9, 3.2), layout="constrained")
left.semilogx(audiogram.hz, audiogram.db, "x--", color="gray", label="hearing loss")
left.semilogx(audiogram.hz, tutorial["aid"].db.detach(), "o-", color="C2", label="trained gain")
left.set(xlabel="frequency (Hz)", ylabel="dB")
for label, loss, sound in [
    ("healthy", None, speech),
    ("impaired", audiogram, speech),
    ("impaired, with the aid", audiogram, aided),
]:
    bm = bs.Carfac(audiogram=loss)(sound, keep="bm")["bm"]
    right.semilogx(bm.cf, 20 * np.log10(bm.values.std(axis=-1)), label=label)
right.set(xlim=(125, 8000), ylim=(-50, -5), xlabel="CF (Hz)", ylabel="RMS of bm (dB)")
for ax in (left, right):
    ax.set_xticks([250, 1000, 4000], ["250", "1000", "4000"])
    ax.minorticks_off()
    ax.legend(fontsize="small", frameon=False)
figure.savefig(HERE / "hearing_aid.png", dpi=90)
