# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Running a list of commands in the VM, on the instruction clock."""

import re
import shutil
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

TOP = Path(__file__).resolve().parents[2]
# Generous: an emulated case takes up to a minute.
_JOB_TIMEOUT_S = 600
_LOCKUP = re.compile("soft lockup|RCU Stall|hung_task: blocked|storage locked up"
                     "|WARNING: .* rxe_completer")


class Job(NamedTuple):
    name: str
    command: str
    senders: int = 1
    # Left to itself, rxe can retransmit so much that the kernel locks up, or trip over its
    # own faults after a loss. That is a result.
    may_lock_up: bool = False


def _boot(kernel: str, jobs: list[Job], out: Path, done: Callable[[Job], None]) -> bool:
    by_message = {f"done {job.name}\n": job for job in jobs}
    with subprocess.Popen(
            [TOP / "tools/vm/run", "--kernel", kernel, "--accel", "icount", "--out", out,
             "--senders", str(max(job.senders for job in jobs)),
             "--timeout", str(_JOB_TIMEOUT_S * len(jobs)),
             "sh", "-ec", "\n".join(f"{job.command}\necho done {job.name}" for job in jobs)],
            stdout=subprocess.PIPE, text=True) as vm:
        assert vm.stdout
        for line in vm.stdout:
            if job := by_message.get(line):
                done(job)
            else:
                sys.stderr.write(line)
    return vm.returncode == 0


def run_jobs(kernel: str, jobs: list[Job], out: Path,
             ended: Callable[[str, bool], None] = lambda name, locked_up: None) -> None:
    """Reports each job's name, and whether it locked up. After a lockup a new VM goes on."""
    shutil.rmtree(out, ignore_errors=True)
    remaining = list(jobs)

    def end(job: Job, locked_up: bool = False) -> None:
        remaining.remove(job)
        ended(job.name, locked_up)

    while remaining and not _boot(kernel, remaining, out, end):
        console = out / "console.log"
        if not (remaining and remaining[0].may_lock_up and console.exists()
                and _LOCKUP.search(console.read_text(errors="replace"))):
            raise SystemExit(f"the run on Linux {kernel} failed; its files are in {out}")
        console.rename(out / f"{remaining[0].name}.console.log")
        end(remaining[0], locked_up=True)
