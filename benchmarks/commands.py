"""Whole commands, each in a new process, on all cores."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import numpy as np
import psutil

import rctheory as rc
from benchmarks.harness import duration
from benchmarks.synchronization import network

# Arguments, and the seconds that we aim to stay under once compiled.
_COMMANDS = {
    "--help": 0.3,
    "check 20.npz": 2,
    "check 20.csv --system quarter-turn": 2,
    "check 1000.npz": None,
    "check 1000.csv --system mixed-periods": None,
    "check network.npz": None,
    "check network.npz --system lorenz --observation x": 10,
    "estimate --law normal --size 7 --draws 1e4": None,
    "estimate --law normal --size 7 --draws 1e7": None,
    "prove 7.npz --system quarter-turn --certificate proof.json": None,
    "recheck proof.json": None,
    "prove 50.npz --system henon --observation x --within 1e-6": 5,
    "embed 20000.csv": None,
    "embed 200000.csv --out larger": None,
    "forecast 20000.csv --steps 500 --effort quick": 10,
    "verify --effort quick --out report": 30,
    "report report": None,
}


def _write_inputs(folder: Path) -> None:
    for size in (7, 20, 50, 1000):
        reservoir = rc.LinearReservoir.random(size, spectral_radius=0.4, rng=5)
        np.savez(folder / f"{size}.npz", A=reservoir.A, C=reservoir.C)
        np.savetxt(folder / f"{size}.csv", np.column_stack([reservoir.A, reservoir.C]), delimiter=",")
    esn = network(300)
    np.savez(folder / "network.npz", W=esn.dense_A, Win=esn.C, bias=esn.bias, lr=esn.leak)
    for length in (20_000, 200_000):
        np.savetxt(folder / f"{length}.csv", rc.systems.lorenz(length)[:, 0])


def measure(arguments: str, folder: Path, cache: Path) -> tuple[float, int]:
    """The wall time of one command, and the most resident memory that it and its workers held together."""
    start, peak = time.perf_counter(), 0
    process = psutil.Popen(
        [sys.executable, "-m", "rctheory", *arguments.split()],
        cwd=folder,
        env=os.environ | {"NUMBA_CACHE_DIR": str(cache)},
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
    )
    while process.poll() is None:
        with suppress(psutil.Error):
            family = [process, *process.children(recursive=True)]
            peak = max(peak, sum(member.memory_info().rss for member in family))
        time.sleep(min(0.1, (time.perf_counter() - start) / 50))
    if process.returncode not in (0, 1, 3):
        raise RuntimeError(f"rctheory {arguments} ended with status {process.returncode}")
    return time.perf_counter() - start, peak


def lines(commands: dict[str, float | None]) -> Iterator[str]:
    yield "| `rctheory …` | first run | once compiled | target | peak memory |"
    yield "|---|--:|--:|--:|--:|"
    with tempfile.TemporaryDirectory() as name:
        _write_inputs(folder := Path(name))
        for index, (arguments, target) in enumerate(commands.items()):
            (first, _), (again, peak) = (
                measure(arguments, folder, folder / f"cache-{index}") for _ in range(2)
            )
            aim = f"{target:g} s{' **missed**' * (again > target)}" if target else ""
            yield f"| `{arguments}` | {duration(first)} | {duration(again)} | {aim} | {peak / 1e6:.0f} MB |"


def report() -> str:
    return "\n".join(lines(_COMMANDS))
