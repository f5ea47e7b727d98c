# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Runs powercc-sim, on as many CPUs as this process may use."""

import json
import os
import subprocess
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import Any

TOP = Path(__file__).resolve().parents[2]
PROGRAM = "build/powercc-sim"
Result = dict[str, Any]

pool = ThreadPoolExecutor(len(os.sched_getaffinity(0)))


def run(arguments: str) -> list[Result]:
    """Returns one result for each algorithm."""
    done = subprocess.run([TOP / PROGRAM, *arguments.split(), "--json"], cwd=TOP,
                          capture_output=True, text=True, check=False)
    if done.returncode:
        raise SystemExit(f"{PROGRAM} {arguments} failed:\n{done.stderr}")
    results: list[Result] = json.loads("[" + done.stdout.replace("\n}\n{", "\n},\n{") + "]")
    return results


def start(arguments: str) -> Future[Result]:
    """For a command line with one algorithm."""
    return pool.submit(lambda: run(arguments)[0])


def verdict(met: dict[str, bool]) -> str:
    missed = [name for name, good in met.items() if not good]
    return "MISSED: " + ", ".join(missed) if missed else "meets the targets"
