"""How well one small network recognises the spoken digits of a new speaker, from each front end.

It trains on clean digits of five speakers and tests on the sixth, for each speaker and three seeds.
The recordings are the Free Spoken Digit Dataset, by Zohar Jackson and its speakers.
"""

import time
from collections.abc import Callable, Iterator

import numpy as np
import soundfile
import torch
from torch import nn

import basilar as bs
from harness import SHARED, Row

FS, BINS, SEEDS = 8000, 72, 3
# EnvelopeSpikes' constants were chosen by the scores of the other four.
HELD_OUT = ["lucas", "yweweler"]
ENVELOPE_SPIKES = "gammatone_slaney:num_channels=16,envelope_spikes"

FrontEnd = Callable[[np.ndarray], np.ndarray]  # to (channels, bins of 10 ms)


def log_mel(x: np.ndarray) -> np.ndarray:
    import librosa

    power = librosa.feature.melspectrogram(
        y=x, sr=FS, n_fft=256, win_length=200, hop_length=80, n_mels=32, fmin=50
    )
    return np.log1p(power**0.5 / (0.3 * np.mean(power**0.5)))


def chain(spelling: str, **options: object) -> FrontEnd:
    pipeline = bs.Pipeline.parse(spelling, threads=1, **options)

    def features(x: np.ndarray) -> np.ndarray:
        (output,) = pipeline(x, FS, seed=0, clip=len(x)).values()
        return (output if isinstance(output, bs.Signal) else output.bin(0.01)).values

    return features


def sparse_code(**options: object) -> FrontEnd:
    return lambda x: bs.encode(x, FS, threads=1, **options).bin(0.01)


SPIKES = {
    "envelope spikes": chain(ENVELOPE_SPIKES),
    "envelope spikes of CARFAC": chain("carfac,envelope_spikes"),
    "nerve spikes": chain("gammatone_slaney:num_channels=16,meddis1986,jackson"),
    "sparse code": sparse_code(),
}
FRAMES = {
    "log-mel": log_mel,
    "PCEN": chain("gammatone_slaney:num_channels=32,pcen"),
    "normalised log frames": chain(
        "gammatone_slaney:num_channels=32,mean_variance_norm", frames=bs.Frames(log=True)
    ),
    "CARFAC frames": chain("carfac", frames=bs.Frames()),
}


def digits() -> tuple[list[np.ndarray], np.ndarray, np.ndarray]:
    """The clips at 65 dB SPL, with their labels and speakers."""
    folder = SHARED / "audio/fsdd"
    whole = {path.stem: soundfile.read(path)[0] for path in folder.glob("*.flac")}
    clips, labels, speakers = [], [], []
    for line in (folder / "segments").read_text().splitlines():
        name, speaker, start, end = line.split()
        x = whole[speaker][round(float(start) * FS) : round(float(end) * FS)]
        clips.append((x * 2e-5 * 10 ** (65 / 20) / x.std()).astype("float32"))
        labels.append(int(name.split("_")[1]))
        speakers.append(speaker)
    return clips, np.array(labels), np.array(speakers)


def in_noise(x: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """White, and 10 dB under the word."""
    noise = rng.standard_normal(len(x))
    return (x + noise * x.std() / noise.std() * 10**-0.5).astype("float32")


def train(x: torch.Tensor, y: torch.Tensor, seed: int) -> nn.Module:
    def layer(inputs: int, outputs: int) -> tuple[nn.Module, ...]:
        return nn.Conv1d(inputs, outputs, 5, 2, 2), nn.BatchNorm1d(outputs), nn.ReLU()

    torch.manual_seed(seed)
    head = nn.AdaptiveMaxPool1d(1), nn.Flatten(), nn.Dropout(0.2), nn.Linear(64, 10)
    net = nn.Sequential(*layer(x.shape[1], 48), *layer(48, 48), *layer(48, 64), *head)
    optimizer = torch.optim.AdamW(net.parameters(), weight_decay=0.05, fused=True)
    epochs, batch = 10, 64
    steps = len(x) // batch
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, 5e-3, total_steps=epochs * steps)
    for _ in range(epochs):
        for rows in torch.randperm(len(x))[: steps * batch].view(steps, batch):
            shifted = x[rows].roll(int(torch.randint(8, ())), -1)
            optimizer.zero_grad()
            nn.functional.cross_entropy(net(shifted), y[rows], label_smoothing=0.1).backward()
            optimizer.step()
            schedule.step()
    return net.eval()


def padded(features: list[np.ndarray]) -> np.ndarray:
    batch = np.zeros((len(features), len(features[0]), BINS), "float32")
    for row, array in zip(batch, features, strict=True):
        row[:, : array.shape[1]] = array[:, :BINS]
    return batch


def measure(name: str) -> Iterator[Row]:
    front_end, (clips, labels, speakers) = (SPIKES | FRAMES)[name], digits()
    duration = sum(map(len, clips)) / FS
    front_end(clips[0])
    start = time.process_time()
    features = [front_end(x) for x in clips]
    yield Row(f"{name}: CPU", 1e3 * (time.process_time() - start) / duration, "ms/s")
    targets = (500, 86, 75) if name == "envelope spikes" else (None,) * 3
    if name in SPIKES:
        rate = sum(float(each.sum()) for each in features) / duration
        yield Row(f"{name}: spikes", rate, "1/s", targets[0], at_most=True)

    clean, names = padded(features), np.unique(speakers)
    scores = np.empty((2, SEEDS, len(names)))
    for seed in range(SEEDS):
        rng = np.random.default_rng(seed)
        both = np.stack([clean, padded([front_end(in_noise(x, rng)) for x in clips])])
        for k, speaker in enumerate(names):
            test = speakers == speaker
            x = torch.tensor(both / clean[~test].std())
            net = train(x[0, ~test], torch.tensor(labels[~test]), seed)
            with torch.no_grad():
                guesses = np.array([net(each[test]).argmax(1).numpy() for each in x])
            scores[:, seed, k] = 100 * np.mean(guesses == labels[test], axis=1)
    held_out = np.isin(names, HELD_OUT)
    for condition, each, target in zip(("clean", "in noise"), scores, targets[1:], strict=True):
        detail = (
            f"seeds {each.mean(1).min():.1f} to {each.mean(1).max():.1f}; tuning speakers "
            f"{each[:, ~held_out].mean():.1f}, held-out ones {each[:, held_out].mean():.1f}"
        )
        yield Row(f"{name}: right, {condition}", each.mean(), "%", target, detail=detail)


def run() -> Iterator[Row]:
    if (SHARED / "audio/fsdd").exists():
        for name in SPIKES | FRAMES:
            yield from measure(name)
