"""Requests past a limit are refused in words, before they take any memory to speak of."""

import io
import json
import os
import subprocess
import sys
import zipfile
from dataclasses import replace
from math import inf

import numpy as np
import pytest

import basilar as bs
from basilar import _core
from support import ROOT

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="others do not enforce the cap")

SAVED = ROOT / "tests" / "saved_v1"
MEMORY = "this process may use 1 GB"
NERVE = "gammatone_slaney,meddis1986,jackson"

REFUSED = {
    "GammatoneSlaney(num_channels=10**9)": "from 1 to 16384",
    "Carfac(erb_step=1e-6)(x, 16000)": "more than 2048 channels",
    f"parse('{NERVE}:fibers=1e6')(x, 16000)": "spike trains",
    f"parse('{NERVE}')(x, 16000, trials=10**9)": "trials must be",
    "parse('zilany2014,bruce2018:fibers=1e6')(x, 16000)": "spike trains",
    "Baumgarte()(x, 48000)": MEMORY,
    "Baumgarte().stream(48000).process(x)": MEMORY,
    "parse('carfac,sai:hop_seconds=1e-4')(x, 16000)": MEMORY,
    "Sound(x, 1000).resample(1000000)": MEMORY,
    "Dictionary.gammatone(16000, 10**5)": "channels must be",
    "Dictionary.gammatone(16000, 16, 10**6)": "length",
    "encode(x, 16000, dictionary=Dictionary.gammatone(16000, 256, 16384, 1))": "too large",
    "encode(x, 16000, solver=LCA(iterations=10**6))": "iterations must be",
    "code.dense()": MEMORY,
    "code.decode()": MEMORY,
    "code.bin(5e-324)": MEMORY,
    "spikes.bin(0.0002)": MEMORY,
    "neurogram(spikes, 0.002)": MEMORY,
    "interval_histogram(spikes, 0.001, 50_000)": MEMORY,
    "shuffled_autocorrelogram(spikes, longest=50_000)": MEMORY,
    "shuffled_autocorrelogram(spikes, 1, 50_000)": MEMORY,
    "tone(np.linspace(100, 900, 1000), 60, 1)": MEMORY,
    "click(np.zeros(1000), after=10)": MEMORY,
    "noise(60, 1000)": MEMORY,
    "Result.load('claim.npz')": "claim.npz: its entry x claims the shape",
    "Result.load('bomb.npz')": "bomb.npz: it would unpack to 0.15 GB",
    "Result.load('lie.npz')": "lie.npz: it would unpack to 1e+03 GB",
    "Audiogram.load('huge.txt')": "huge.txt: over 100,000 bytes",
    "basilar extract huge.txt -o out": "huge.txt: over 1,000,000,000 bytes",
    "basilar extract in.wav -o out.npz -m gammatone_slaney:num_channels=1e5": "from 1 to 16384",
    "basilar extract in.wav -o out.npz -m gammatone_slaney:num_channels=9000": MEMORY,
    f"basilar extract in.wav -o out.npz -m {NERVE} --trials 900000": "spike trains",
    "basilar encode in.wav -o out.npz --length 900000": "length",
    "basilar encode in.wav -o out.npz --iterations 900000": "iterations must be",
    "basilar decode bomb.npz -o out.wav": "would unpack",
    "basilar plot claim.npz -o out.png": "claims the shape",
    "visualizer --input_signal_file bomb.npz": "would unpack",
    "visualizer --input_signal_file huge.npy": "huge.npy: the result would take 2.1 GB",
    "extractor --waveform_file in.wav --output_file out --models GAMMATONE_SLANEY "
    "--output_resample_up_factor 9999 --output_resample_down_factor 1": MEMORY,
}
# These run after the others. The first finds the limit only by reaching it.
CROWD = "parse('gammatone_slaney:num_channels=8,bruce2018:fibers=5e5')"
EXHAUSTING = f"{CROWD}(x[:999], 48000, threads=1)"
AFTERWARDS = "Baumgarte()(x[:480], 48000)['ihc'].shape, fano_factor(spikes, 0.001).shape"


def header(samples):
    file = io.BytesIO()
    layout = {"descr": "<f4", "fortran_order": False, "shape": (1, samples)}
    np.lib.format.write_array_header_1_0(file, layout)
    return file.getvalue()


def write_inputs(folder):
    bs.Sound(np.zeros(100_000), 16000).save(folder / "in.wav")
    spikes = bs.SpikeTrains.load(SAVED / "spikes.npz")
    replace(spikes, samples=86400 * spikes.fs).save(folder / "day.npz")
    dictionary = bs.Dictionary.load(SAVED / "dictionary.npz")
    bs.Spikegram(dictionary, [0], [0], [1.0], 2**38).save(folder / "year.npz")
    for name in "claim", "bomb", "lie":
        spikes.save(folder / f"{name}.npz")
    with zipfile.ZipFile(folder / "claim.npz", "a") as file:
        file.writestr("x.npy", header(10**12))
    with zipfile.ZipFile(folder / "bomb.npz", "a", zipfile.ZIP_DEFLATED) as file:
        file.writestr("x.npy", header(37_500_000) + bytes(150_000_000))
    with zipfile.ZipFile(folder / "lie.npz", "a") as file:  # its table of contents agrees
        file.writestr("x.npy", header(10**12 // 4))
        file.getinfo("x.npy").file_size += 10**12
    for name, start in ("huge.txt", b""), ("huge.npy", header(500_000_000)):
        (folder / name).write_bytes(start)
        os.truncate(folder / name, len(start) + 2 * 10**9)  # a hole, which takes no room


@pytest.fixture(scope="module")
def answers(tmp_path_factory):
    write_inputs(folder := tmp_path_factory.mktemp("capped"))
    child = subprocess.run(
        [sys.executable, ROOT / "tests" / "support" / "capped_support.py"],
        input=json.dumps([*REFUSED, EXHAUSTING, AFTERWARDS]),
        cwd=folder,
        env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},  # each of its threads reserves memory
        capture_output=True,
        text=True,
        timeout=600,
        check=False,
    )
    assert child.returncode == 0, child.stderr
    assert not list(folder.glob("out*"))
    return json.loads(child.stdout)


def test_each_request_is_refused_at_once(answers):
    for request, cause in REFUSED.items():
        answer, grown_mb = answers[request]
        assert cause in answer and len(answer.splitlines()) == 1, request
        assert grown_mb < 100, request


def test_running_out_is_survived(answers):
    assert "ask for fewer" in answers[EXHAUSTING][0]
    assert answers[AFTERWARDS][0] == "((251, 1000), (2,))"


# Each has /proc/self/cgroup, the files below /sys/fs/cgroup, and the limits in bytes and CPUs.
CGROUPS = {
    "none": ("", {}, (inf, inf)),
    "a container": ("0::/", {"memory.max": 2**29, "cpu.max": "150000 100000"}, (2**29, 1.5)),
    "a container without limits": (
        "0::/",
        {"memory.max": "max", "cpu.max": "max 100000"},
        (inf, inf),
    ),
    "a step of a job": (
        "0::/slurm/job:7/step_0",
        {
            "slurm/memory.max": 2**40,
            "slurm/job:7/memory.max": 2**33,
            "slurm/job:7/step_0/memory.max": "max",
            "slurm/job:7/step_0/cpu.max": "200000 50000",
            "slurm/job:8/memory.max": 1,
        },
        (2**33, 4),
    ),
    "version 1, mounted at the top": (
        "5:memory:/docker/1f\n3:cpu,cpuacct:/docker/1f\n1:name=systemd:/docker/1f\n0::/",
        {
            "memory/memory.limit_in_bytes": 2**30,
            "cpu/cpu.cfs_quota_us": 50000,
            "cpu/cpu.cfs_period_us": 100000,
        },
        (2**30, 0.5),
    ),
    "version 1, nested": (
        "4:memory:/job\n1:cpu:/",
        {
            "memory/memory.limit_in_bytes": 2**63 - 4096,
            "memory/job/memory.limit_in_bytes": 2**31,
            "cpu/cpu.cfs_quota_us": -1,
            "cpu/cpu.cfs_period_us": 100000,
        },
        (2**31, inf),
    ),
}


@pytest.mark.parametrize("case", CGROUPS)
def test_the_limits_of_control_groups_are_found(case, tmp_path):
    groups, files, limits = CGROUPS[case]
    for name, text in {"../../../proc/self/cgroup": groups, **files}.items():
        path = (tmp_path / "sys/fs/cgroup" / name).resolve()
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"{text}\n")
    assert _core.read_cgroup_limits(str(tmp_path)) == limits
