"""How near each kernel runs to the core's limits, on x86-64 Linux with AVX2 or AVX-512.

Virtual machines hide the performance counters, so a short call is single-stepped and its
instructions are counted by kind. A kind's count over the rate at which the core can do that kind
is a floor for the call's time. The figure is the highest floor over the time taken.
"""

import ctypes
import os
import platform
import re
import subprocess
import tempfile
from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np

import basilar as bs
from basilar import _core
from harness import Row, seconds, speech

Call = Callable[[], object]
FS = 48000

# Each unit: its loop in probe.cpp, that loop's instructions a round, and what uses the unit.
UNITS = {
    "multipliers": ("multiply", 12, r"^v(fn?m(add|sub)|mul)"),
    "divider": ("divide", 12, r"^v(div|sqrt)"),
    "vector pipes": ("vector", 24, r"^v(?!mov|zero|p?broadcast\w+ .*\[)"),
    "vector loads": ("load", 12, r"^v\w+ +[xyzk]\w+.*\["),
    "vector stores": ("store", 12, r"^v\w+ +\w+ PTR"),
    "issue slots": ("issue", 96, r""),
}


class Probe:
    def __init__(self, folder: Path) -> None:
        library, source = folder / "probe.so", Path(__file__).with_name("probe.cpp")
        flags = ["-O2", "-march=native", "-shared", "-fPIC"]
        subprocess.run([os.environ.get("CXX", "c++"), *flags, source, "-o", library], check=True)
        self.library = ctypes.CDLL(str(library))
        rounds = 1_000_000
        self.rate = {
            unit: each * rounds / seconds(partial(self.library[loop], ctypes.c_long(rounds)))
            for unit, (loop, each, _) in UNITS.items()
        }
        listing = subprocess.check_output(
            ["objdump", "-d", "-Mintel", "--no-show-raw-insn", _core.__file__], text=True
        )
        lines = re.findall(r"^ *([0-9a-f]+):\t(.*)", listing, re.MULTILINE)
        self.instruction = {int(address, 16): text for address, text in lines}
        maps = Path("/proc/self/maps").read_text().splitlines()
        ours = next(line for line in maps if line.endswith(str(Path(_core.__file__).resolve())))
        self.base = int(ours.split("-")[0], 16)

    def floors(self, call: Call) -> Counter[str]:
        """The seconds for which the call keeps each unit busy."""
        tally = np.zeros(max(self.instruction) + 2, np.uint32)
        self.library.trace(
            ctypes.CFUNCTYPE(None)(lambda: call() and None),
            *map(ctypes.c_size_t, (self.base, len(tally) - 1, tally.ctypes.data)),
        )
        floors: Counter[str] = Counter()
        for address in np.flatnonzero(tally[:-1]):
            for unit, (_, _, pattern) in UNITS.items():
                if re.search(pattern, self.instruction[address]):
                    floors[unit] += int(tally[address]) / self.rate[unit]
        return floors

    def row(self, work: str, call: Call, before: Call = lambda: None) -> Row:
        """What `call` does beyond `before`: the same, less its last model or some iterations."""
        time = seconds(call, 301) - seconds(before, 301)
        floors = self.floors(call)
        floors.subtract(self.floors(before))
        shares = [(unit, 100 * floor / time) for unit, floor in floors.most_common()]
        detail = ", ".join(f"{unit} {share:.0f}%" for unit, share in shares[:3])
        return Row(f"{work}: share of its busiest unit", shares[0][1], "%", detail=detail)


def steady(chain: str, samples: int, fs: int = FS) -> Call:
    """One block of a stream that is under way. Signals go into frames, so memory is no limit."""
    frames = None if re.search("jackson|zhang|bruce|quantal|sai", chain) else bs.Frames()
    stream = bs.Pipeline.parse(chain).stream(fs, frames=frames, seed=0, threads=1)
    return partial(stream.process, loudest(samples, fs))


def loudest(samples: int, fs: int = FS) -> np.ndarray:
    sound = speech(0.5, fs).samples
    return np.roll(sound, samples // 2 - np.argmax(sound))[:samples]


def models(probe: Probe) -> Iterator[Row]:
    for cochlea, samples, fs in [
        ("gammatone_slaney", 4096, FS),
        ("gammatone_cooke", 4096, FS),
        ("carfac", 1024, FS),
        ("baumgarte", 512, 100_000),
        ("zilany2014", 512, 100_000),
    ]:
        yield probe.row(cochlea, steady(cochlea, samples, fs))
    batch = np.tile(loudest(256), (16, 1))
    lanes = partial(bs.Carfac(), fs=FS, frames=bs.Frames(0.002, 0.001), threads=1)
    yield probe.row("carfac, 16 clips", partial(lanes, batch), partial(lanes, batch[:, :128]))

    for before, model, samples, fs in [
        ("gammatone_slaney", "meddis1986", 2048, FS),
        ("gammatone_slaney", "sumner2002", 1024, FS),
        ("gammatone_slaney", "sumner2002:release=quantal:fibers=50", 256, FS),
        ("gammatone_slaney,meddis1986", "jackson:fibers=50", 1024, FS),
        ("gammatone_slaney,meddis1986", "zhang2001:fibers=50", 1024, FS),
        ("zilany2014", "bruce2018", 640, 100_000),
        ("carfac", "sai", 960, FS),
    ]:
        chains = (steady(chain, samples, fs) for chain in (f"{before},{model}", before))
        yield probe.row(model, *chains)


def sparse_coders(probe: Probe) -> Iterator[Row]:
    """On 50 ms with 16 channels, since a step of the tracer takes microseconds."""
    sound, dictionary = loudest(2400), bs.Dictionary.speech(FS, channels=16)

    def encode(solver: object) -> Call:
        options = {"dictionary": dictionary, "solver": solver, "pad": False, "threads": 1}
        return partial(bs.encode, sound, FS, **options)

    def backward(iterations: int) -> Call:
        solver = bs.PaperLCA(0.03, 0.02, iterations)._native()
        coder = _core.DifferentiableCoder(dictionary._native, solver, False, 1)
        return partial(coder.backward, sound[None], None, 8, np.ones(1, np.float32), None, False)

    paper = (encode(bs.PaperLCA(step=0.02, iterations=count)) for count in (32, 8))
    yield probe.row("PaperLCA's iteration", *paper)
    yield probe.row("its backward pass", backward(4), backward(1))
    yield probe.row("LCA", encode(bs.LCA(iterations=48)))
    yield probe.row("MatchingPursuit", encode(bs.MatchingPursuit()))
    yield probe.row("Encoder", partial(bs.Encoder(dictionary).process, sound[:480]))
    yield probe.row("decode", bs.encode(speech(2, FS), dictionary=dictionary).decode)


def memory() -> Iterator[Row]:
    """A long full-rate output cannot be made faster than fresh memory can be filled."""
    sound = speech(10.003, FS)
    for model in (bs.GammatoneSlaney(), bs.Carfac()):
        call = partial(model, sound, threads=1)
        shape = next(iter(call().values())).values.shape
        fill = seconds(partial(np.ones, shape, np.float32))
        yield Row(
            f"{model.name} at full rate: share of NumPy's rate of filling new memory",
            100 * fill / seconds(call),
            "%",
            detail=f"of {4e-9 * np.prod(shape) / fill:.0f} GB/s",
        )


def run() -> Iterator[Row]:
    yield from memory()
    if (platform.system(), platform.machine()) != ("Linux", "x86_64"):
        return
    with tempfile.TemporaryDirectory() as folder:
        probe = Probe(Path(folder))
    for unit, rate in probe.rate.items():
        yield Row(f"the core's {unit}", rate / 1e9, "a ns")
    yield from models(probe)
    yield from sparse_coders(probe)
