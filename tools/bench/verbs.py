# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""make bench-verbs: "powercc run" in the VM, beside no control and beside the module."""

import argparse
from dataclasses import replace
from math import inf

from cases import FREE, FREE_AND_NEAR, REFERENCE, Link
from incasts import DROPPED_PERCENT, GOODPUT_MBPS, JAIN
from loads import (SIDES, Figure, Figures, Load, Row, Target, add_choices, mbps, named,
                   percent_of_no_module, run_loads, times_no_module)

# NCCL's timeout of 20, in seconds.
_TIMEOUT_S = 4.096e-6 * 2**20
_JOB_LIMIT_MS = 30_000


def _incast(qps: int, kb: int) -> Load:
    return Load(f"WRITE {kb} KB, {qps} QP{'s' * (qps > 1)}", REFERENCE.link,
                f"-q {qps} -s {kb * 1024} -d 4 -w 1000 -m 2000",
                [Row("Mbit/s", mbps, GOODPUT_MBPS),
                 Row("% dropped", named("dropped_percent"), DROPPED_PERCENT, 2),
                 Row("Jain", named("jain"), JAIN, 3),
                 Row("packets queued", named("mean_queue"))], kind="incast")


def _free(link: Link) -> list[Load]:
    throughput = [Row("Mbit/s", mbps, percent_of_no_module(90))]
    name = f"free path, {link.delay_ms:g} ms"
    return [Load(f"{name}, polls", link, "-p -d 4 -w 500 -m 500", throughput),
            Load(f"{name}, 64 B, polls", link, "-s 64 -p -w 200 -m 200",
                 [Row("us", named("median_ns", 1e3), times_no_module(1.1))]),
            Load(f"{name}, 64 B, waits for events", link, "-s 64 -w 200 -m 200",
                 [Row("us", named("median_ns", 1e3), times_no_module(1.1))])]


def _uncut(link: Link, operation: str, kb: int, messages: int) -> Load:
    name = {"send": "SEND", "immediate": "WRITE with immediate"}[operation]
    return Load(f"uncut, {link.delay_ms:g} ms, {name}, {kb} KB", link,
                f"-o {operation} -s {kb * 1024} -d 2 -b {messages} -R 2 -g 600 "
                f"-m {_JOB_LIMIT_MS} job",
                [Row("new, Mbit/s", mbps, percent_of_no_module(90)),
                 Row("after pauses", lambda figures: figures["bytes"] * 8e3 / figures["later_ns"],
                     percent_of_no_module(90))])


def _job_seconds(figures: Figures) -> float:
    return inf if figures["unfinished"] > 0 or figures["failed_qps"] > 0 else figures["time_ns"] / 1e9


def _timeouts(figures: Figures) -> float:
    """How many fit into the time beyond that which the link needs."""
    link_s = figures["bytes"] * 8e-6 / REFERENCE.link.payload_mbps()
    return (figures["time_ns"] / 1e9 - link_s) // _TIMEOUT_S


_NO_SLOWER = Row("s", _job_seconds,
                 Target("no slower", lambda none, library: library <= none and library < inf, True), 2)

_STALL = Load("stall after one outage", REFERENCE.link,
              f"-v -s 32768 -d 256 -t 20 -b 256 -m {_JOB_LIMIT_MS} job",
              [_NO_SLOWER, Row("timeouts", _timeouts, Target("one", lambda _, library: library == 1), 0)],
              kind="outage")


def _nccl(adaptive_routing: bool) -> Load:
    return Load(f"NCCL {'by the recipe' if adaptive_routing else 'without the variable'}",
                REFERENCE.link,
                f"{adaptive_routing:d} -v -o nccl -n 3 -q 3 -s 524288 -d 8 -t 20 -b 8 -m {_JOB_LIMIT_MS} job",
                [_NO_SLOWER], kind="nccl", senders=3)


def _mpi(stack: str, path: str, link: Link, steps: list[tuple[str, int, int]], target: Target) -> Load:
    """A step is an operation, its bytes and its rounds."""
    times = [named(f"{operation}_{size}_ns", 1e6) for operation, size, _ in steps]
    total: Figure = lambda figures: sum(time(figures) for time in times)
    # The first exchange connects the ranks, and is not counted.
    return Load(f"MPI, {stack}, {path}", link,
                f"{stack} alltoall 4 1 " + " ".join(str(word) for step in steps for word in step),
                [*(Row(f"{rounds} x {operation} of {size} B, ms", time)
                   for (operation, size, rounds), time in zip(steps, times)),
                 Row("all, ms", total, target)], kind="mpi", senders=3)


_CONGESTED_STEPS = [("allreduce", 8, 10), ("send", 8192, 20), ("send", 524288, 1),
                    ("alltoall", 65536, 2), ("allreduce", 262144, 1), ("put", 131072, 1)]
_FREE_STEPS = [("allreduce", 8, 50), ("send", 8192, 50), ("send", 524288, 2),
               ("alltoall", 65536, 4), ("allreduce", 262144, 2), ("put", 131072, 4)]

JOBS = [
    *(_uncut(link, operation, kb, messages) for link in (FREE_AND_NEAR, FREE)
      for operation in ("send", "immediate") for kb, messages in [(64, 24), (1024, 6), (8192, 2)]),
    Load("beside four slow receivers", Link(30, 2, 256), "-v -q 5 -l 4 -d 2 -m 1000",
         [Row("Mbit/s", mbps, percent_of_no_module(90))]),
    _STALL,
    *(_nccl(adaptive_routing) for adaptive_routing in (True, False)),
    *(load for stack in ("UCX", "libfabric") for load in (
        _mpi(stack, "reference link", REFERENCE.link, _CONGESTED_STEPS, times_no_module(0.2)),
        _mpi(stack, "free link", FREE_AND_NEAR, _FREE_STEPS, times_no_module(1.1)))),
]

LOADS = [
    *(_incast(qps, kb) for qps, kb in [(1, 64), (1, 1024), (10, 1024)]),
    *_free(FREE),
    *_free(FREE_AND_NEAR),
    *(replace(job, sides=("none", "library")) for job in JOBS),
]


def main() -> None:
    parser = argparse.ArgumentParser(prog="make bench-verbs BENCH_VERBS=", description=__doc__)
    add_choices(parser, 3)
    parser.add_argument("--sides", nargs="+", choices=SIDES, default=SIDES)
    options = parser.parse_args()
    run_loads(options, LOADS, options.sides)


if __name__ == "__main__":
    main()
