from collections.abc import Iterator
from functools import partial

import basilar as bs
from harness import Row, ratio, seconds, speech


def run() -> Iterator[Row]:
    import librosa

    for fs, channels in ((8000, 16), (16000, 16), (16000, 64), (48000, 64)):
        sound, bank = speech(20, fs), bs.GammatoneSlaney(num_channels=channels)
        spikes = partial(bs.Pipeline([bank, bs.EnvelopeSpikes()]), sound, threads=1)
        assert 250 < len(spikes()["spikes"]) / sound.duration < 750
        ours, frames = (
            seconds(spikes, 21),
            seconds(partial(bank, sound, frames=bs.Frames(), threads=1), 21),
        )
        work = f"EnvelopeSpikes / frames, {channels} gammatones at {fs // 1000} kHz"
        detail = f"{ours / sound.duration * 1e3:.3g} ms/s"
        yield Row(work, ours / frames, "×", 1.5, at_most=True, detail=detail)

    sound = speech(20, 16000)
    pcen = bs.Pipeline([bs.GammatoneSlaney(), bs.Pcen()])

    def mel_pcen() -> object:
        mel = librosa.feature.melspectrogram(
            y=sound.samples, sr=16000, n_fft=512, win_length=400, hop_length=160, n_mels=64, power=1
        )
        return librosa.pcen(mel, sr=16000, hop_length=160)

    ours, theirs = (seconds(call) / 20 for call in (partial(pcen, sound, threads=1), mel_pcen))
    yield ratio("PCEN of 64 gammatones at 16 kHz", "librosa's, of 64 mel bands", ours, theirs)
