"""Runs commands in turns, and times them."""

from __future__ import annotations

import json
import os
import resource
import shlex
import statistics
import subprocess
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

HERE = Path(__file__).resolve().parent
GATE = os.environ.get("GATE", str(HERE.parent / "target" / "release" / "release-gate"))
REFS = (
    "refs/notes/release-gate",
    "refs/release-gate/evidence",
    "refs/release-gate-backup/release-gate",
    "refs/release-gate-backup/evidence",
)
ROUNDS = 7
Name = TypeVar("Name")


def sh(folder: Path, script: str, stdin: str | None = None) -> str:
    done = subprocess.run(
        ["bash", "-eo", "pipefail", "-c", script],
        cwd=folder,
        input=stdin,
        text=True,
        stdout=subprocess.PIPE,
        check=True,
    )
    return done.stdout


@dataclass
class Case:
    folder: Path
    command: str
    # Runs before each round, untimed.
    reset: str = ":"
    check: Callable[[str], None] = lambda _output: None


def measure(cases: dict[str, Case], rounds: int = ROUNDS) -> dict[str, float]:
    """Return median seconds. The cases take turns, so that noise falls on all alike."""
    seconds: dict[str, list[float]] = {name: [] for name in cases}
    for _ in range(rounds):
        for name, case in cases.items():
            sh(case.folder, case.reset)
            started = time.perf_counter()
            output = sh(case.folder, case.command)
            seconds[name].append(time.perf_counter() - started)
            case.check(output)
    medians = {name: statistics.median(times) for name, times in seconds.items()}
    for name, median in medians.items():
        print(f"  {name}: {median:.3f} s")
    return medians


def cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def cpu_medians(cases: dict[Name, Case], rounds: int) -> dict[Name, float]:
    """As `measure`, in seconds of CPU, and without printing."""
    seconds: dict[Name, list[float]] = {name: [] for name in cases}
    for _ in range(rounds):
        for name, case in cases.items():
            sh(case.folder, case.reset)
            before = cpu_seconds()
            sh(case.folder, case.command)
            seconds[name].append(cpu_seconds() - before)
    return {name: statistics.median(times) for name, times in seconds.items()}


def peak_megabytes(case: Case) -> int:
    sh(case.folder, case.reset)
    command = shlex.quote(case.command)
    timed = f"env time -f %M bash -c {command} 2>&1 >/dev/null | tail -1"
    return round(int(sh(case.folder, timed)) * 1024 / 1e6)


def adopt(folder: Path, criteria: dict[str, Any]) -> None:
    (folder / ".release-gate").mkdir()
    (folder / ".release-gate" / "criteria.json").write_text(json.dumps(criteria))
    sh(folder, f"{GATE} init; git add .release-gate; git commit -qm adopt")


def rewind(folder: Path) -> str:
    """Return the commands that put the records back to what they are now."""
    tips = sh(folder, f"git rev-parse {' '.join(REFS)}").split()
    moves = zip(REFS, tips, strict=True)
    return "; ".join(f"git update-ref {ref} {tip}" for ref, tip in moves)


def forget() -> str:
    return "; ".join(f"git update-ref -d {ref}" for ref in REFS)


def commits(branch: str, count: int, start: str | None = None) -> str:
    """Return a stream for `git fast-import` in which each commit changes one file."""
    stream = []
    for number in range(count):
        stream.append(commit_header(branch, number))
        stream.append(f"from {start}\n" if start and number == 0 else "")
        stream.append(f"M 644 inline counter\ndata <<E\n{number}\nE\n")
    return "".join(stream)


def commit_header(ref: str, number: int) -> str:
    who = f"Bench <bench@example.com> {1_700_000_000 + number} +0000"
    return f"commit {ref}\ncommitter {who}\ndata <<E\nrelease-gate: bench\nE\n"
