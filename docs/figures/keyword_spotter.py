"""Runs the tutorial. Start it in a folder that has the Free Spoken Digits' `recordings`."""

import re
from pathlib import Path

import matplotlib.pyplot as plt

import basilar as bs

page = (Path(__file__).parents[1] / "tutorials/keyword-spotter.md").read_text()
names = {}
exec("".join(re.findall(r"^```python\n(.*?)^```", page, re.MULTILINE | re.DOTALL)), names)

spikes = names["ear"](bs.load("recordings/7_lucas_0.wav"))["spikes"]
hidden = names["net"][0](names["torch"].from_numpy(spikes.bin(0.01).values)[None])[0].detach()
figure, (left, middle, right) = plt.subplots(1, 3, figsize=(10, 3), layout="constrained")
left.plot(spikes.sample / spikes.fs, spikes.channel, "k|")
left.set(title=f'"seven": {len(spikes)} input spikes', xlabel="time (s)", ylabel="channel")
neuron, step = hidden.nonzero().T
middle.plot(0.02 * step, neuron, "k|", markersize=2)
middle.set(title="first layer", xlabel="time (s)", ylabel="neuron")
middle.sharex(left)
right.plot(range(1, len(names["accuracies"]) + 1), names["accuracies"])
right.set(
    title="new speakers", xlabel="epoch", ylabel="right (%)", ylim=(0, 100), xticks=[1, 10, 20]
)
figure.savefig(Path(__file__).with_suffix(".png"), dpi=90)
