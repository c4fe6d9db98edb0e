"""What every race shares: the libraries, the check of their results, the floor and the clock."""

import argparse
import ctypes as ct
import json
import math
import os
import platform
import re
import sys
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from race import cases, native
from race.engines import Engine, Run
from race.engines.numpy import NumPy
from race.engines.onednn import OneDnn
from race.engines.stridepack import Stridepack
from race.engines.xnnpack import Xnnpack
from race.report import OURS
from race.step import Step

BATCH_SECONDS = 0.004
PAGE = 4096
# Long enough for the previous library's workers to stop spinning.
WORKER_PAUSE_SECONDS = 0.04
M_TRIM_THRESHOLD, M_MMAP_MAX = -1, -4
libc = ct.CDLL(None)


@dataclass
class Entry:
    """Calls that are timed together, and the library whose cost per call each of them pays."""

    engine: str
    runs: list[Run]


def parser(description: str | None) -> argparse.ArgumentParser:
    result = argparse.ArgumentParser(description=description)
    add = result.add_argument
    add("--library", required=True, help="libstridepack.so; tools/bench supplies it")
    add("--xnnpack", help="a shared library that exports XNNPACK and its pthreadpool")
    add("--peers", default="numpy,torch,ort,onednn,opencv,xla", help="which of these to run")
    add("--threads", type=int, default=1)
    add("--malloc", action="store_true", help="buffers start 16 bytes into a cache line")
    add("--rounds", type=int, default=5, help="batches of each call, of which the best counts")
    add("--only", default="", help="regular expression, searched for in 'family name'")
    add("--json", type=Path, help="write the results here")
    return result


def _peer(name: str, threads: int) -> Engine:
    # These four are imported late: they load slowly, and read the environment as they do.
    if name == "torch":
        from race.engines.torch import PyTorch

        return PyTorch(threads)
    if name == "ort":
        from race.engines.onnxruntime import OnnxRuntime

        return OnnxRuntime(threads)
    if name == "opencv":
        from race.engines.opencv import OpenCv

        return OpenCv(threads)
    if name == "xla":
        from race.engines.xla import Xla

        return Xla()
    if name not in ("numpy", "onednn"):
        sys.exit(f"unknown peer '{name}'")
    return NumPy() if name == "numpy" else OneDnn()


def _floor(read: int, written: int) -> dict[str, Entry]:
    """A memcpy of the output's size, and a read-only scan of the input lines touched."""
    # Half a page apart, since glibc is several times slower at large copies whose pages line up.
    buffers = cases.zeros([max(read, written)], np.uint8), cases.zeros([written + PAGE], np.uint8)
    skip = (buffers[0].ctypes.data + PAGE // 2 - buffers[1].ctypes.data) % PAGE
    zeros, target = native.address(buffers[0]), native.address(buffers[1][skip:])
    scan, copy = (zeros, 1, ct.c_size_t(read)), (target, zeros, ct.c_size_t(written))

    def scan_input(_alive: Any = buffers) -> None:
        libc.memchr(*scan)

    return {
        "scan": Entry("scan", [scan_input]),
        "copy": Entry("copy", [lambda: libc.memcpy(*copy)]),
    }


def _batch_seconds(runs: list[Run], repeats: int) -> float:
    batch = runs * repeats
    start = time.perf_counter()
    for run in batch:
        run()
    return (time.perf_counter() - start) / repeats


def _best_seconds(entries: dict[str, Entry], rounds: int, pause: float) -> dict[str, float]:
    """The best batch of each entry, with batches taken in turn so that drift hits all alike."""
    best = dict.fromkeys(entries, math.inf)
    for _ in range(rounds):
        for name, entry in entries.items():
            time.sleep(pause)
            _batch_seconds(entry.runs, 1)
            repeats = max(1, int(BATCH_SECONDS / _batch_seconds(entry.runs, 1)))
            best[name] = min(best[name], _batch_seconds(entry.runs, repeats))
    return best


def _cpu_name() -> str:
    named = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    return named[1] if named else platform.machine()


class Track:
    def __init__(self, options: argparse.Namespace) -> None:
        self.options, threads = options, options.threads
        cases.misalignment = cases.MALLOC_MISALIGNMENT if options.malloc else 0
        # No library can then use more cores than the others, whatever pools it starts.
        os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[-threads:])
        os.environ.update(dict.fromkeys(["OMP_NUM_THREADS", "PJRT_NPROC", "NPROC"], str(threads)))
        os.environ.update(KMP_BLOCKTIME="2", JAX_PLATFORMS="cpu")
        # Peers that must allocate their output then reuse memory, and fault no new pages in.
        libc.mallopt(M_TRIM_THRESHOLD, 2**31 - 1)
        libc.mallopt(M_MMAP_MAX, 0)
        self.engines = {name: _peer(name, threads) for name in options.peers.split(",") if name}
        if options.xnnpack:
            self.engines["xnnpack"] = Xnnpack(options.xnnpack, threads)
        self.engines[OURS] = Stridepack(options.library, threads)

        trivial = Step.of({"op": "transpose", "perm": [1, 0]}, [cases.random_array([2, 2], "f4")])
        self.call_seconds = _best_seconds(self.enter("trivial", [trivial]) | _floor(16, 16), 9, 0)

    def enter(self, title: str, steps: Sequence[Step]) -> dict[str, Entry]:
        """An entry for each library that can do all the steps and gets them right."""
        entries = {}
        for name, engine in self.engines.items():
            runs = [run for s in steps if (run := engine.prepare(s.case, s.inputs, s.outputs))]
            if len(runs) < len(steps):
                continue
            if all(s.is_done_by(run, name == OURS) for s, run in zip(steps, runs, strict=True)):
                entries[name] = Entry(name, runs)
            elif name == OURS:
                sys.exit(f"{title}: wrong result")
            else:
                print(f"{title}: {name} gives another result and is left out", file=sys.stderr)
        return entries

    def time(
        self, entries: dict[str, Entry], read: int, written: int
    ) -> tuple[dict[str, float], float]:
        """Microseconds of each entry and of the floor, without Python's cost per call."""
        entries = _floor(read, written) | entries
        pause = WORKER_PAUSE_SECONDS if self.options.threads > 1 else 0
        us = {}
        for name, seconds in _best_seconds(entries, self.options.rounds, pause).items():
            overhead = len(entries[name].runs) * self.call_seconds[entries[name].engine]
            us[name] = 1e6 * max(seconds - overhead, seconds / 4)
        floor = max(us.pop("scan"), us.pop("copy"))
        return us, floor

    def record(self, rows: list[dict[str, Any]]) -> dict[str, Any]:
        """The rows with what they were measured on, also saved if --json asks for it."""
        if not rows:
            sys.exit("no case to run")
        versions = {name: engine.version for name, engine in self.engines.items()}
        settings = {"threads": self.options.threads, "malloc": self.options.malloc}
        results = {"cpu": _cpu_name(), **settings, "versions": versions, "rows": rows}
        if self.options.json:
            self.options.json.write_text(json.dumps(results, indent=1) + "\n")
        return results
