# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""make bench-targets: the module and the library beside no control, in the VM, against the targets.

A kernel's table goes into the manual once it is whole.
"""

import argparse

from cases import FREE, FREE_AND_NEAR, REFERENCE, Link
from incasts import DROPPED_PERCENT, GOODPUT_MBPS, JAIN
from loads import (SIDES, Load, Row, Target, add_choices, is_whole, mbps, named, percent_of_no_module,
                   run_loads, table)
from manual import save

_ROOMY = Link(30, 2, 1024)
# They keep 512 KB under way, and their timeout outlasts any queue here.
_FOUR_QPS = "-c -q 4 -s 16384 -d 8 -t 16"


def _goodput(percent: int) -> list[Row]:
    return [Row("Mbit/s", mbps, percent_of_no_module(percent))]


def _as_fast(percent: int) -> Target:
    """For a time."""
    return Target(f"{percent}% as fast", lambda none, paced: 100 * none >= percent * paced, True)


def _incast(name: str, options: str, reused: bool, senders: int) -> Load:
    return Load(f"incast-{name}-{'reused' if reused else 'fresh'}", REFERENCE.link,
                f"{options} -n {senders} -d 4 -u {2 * reused} -w 1000 -m 2000",
                [Row("Mbit/s", mbps, GOODPUT_MBPS),
                 Row("% dropped", named("dropped_percent"), DROPPED_PERCENT, 2),
                 Row("Jain", named("jain"), JAIN, 2),
                 Row("packets queued", named("mean_queue"), decimals=0)], "incast", senders=senders)


CASES = [
    Load("write-beside-read", Link(10, 2, 256), "-e 65536 -q 2 -s 16384 -d 8 -w 300 -m 1000",
         _goodput(85)),
    Load("nvme-mixed", Link(30, 2, 64), "nvme 4000 1:0:mixed:128:4 2:0:mixed:128:4", _goodput(85),
         "storage"),
    Load("longer-route", _ROOMY, f"{_FOUR_QPS} -w 500 -m 700", _goodput(85), "longer_route"),
    # The small messages connect the ranks.
    Load("mpi-free", Link(10_000, 0.05, 16_384),
         "UCX alltoall 4 1 allreduce 8 50 send 8192 50 send 1048576 2 alltoall 65536 6",
         [Row("incast, ms", named("send_1048576_ns", 1e6), _as_fast(85), 0),
          Row("all-to-all, ms", named("alltoall_65536_ns", 1e6), _as_fast(85), 0)], "mpi", senders=3),
    *(Load(f"long-path-start-{operation}", Link(1000, 40, 8192),
           f"-o {operation} -q 32 -s 16384 -d 4 -b 6 -m 4000 job", _goodput(50))
      for operation in ("write", "read")),
    Load("ack-path", _ROOMY, f"{_FOUR_QPS} -w 1000 -m 2000", _goodput(50), "ack_path"),
    Load("beside-cubic", REFERENCE.link, "-c -d 4 -m 2000",
         [*_goodput(50), Row("CUBIC, Mbit/s", named("rival_bps", 1e6))], "after_cubic"),
    *(_incast(name, options, reused, senders)
      for name, options, senders in [("10", "-q 10", 1), ("64", "-q 64", 1), ("hosts", "-q 64", 8),
                                     ("processes", "-q 8 -P 8", 1)]
      for reused in (False, True)),
    *(Load(f"nvme-incast-{direction}", REFERENCE.link,
           f"nvme 2000 {one}:{direction}:128:4 {two}:{direction}:128:4", _goodput(100), "storage")
      for direction, one, two in [("read", "0:1", "0:2"), ("write", "1:0", "2:0")]),
    *(Load(f"jitter-{how}", Link(50, 2, 256), "-c -d 2 -m 2000", _goodput(90),
           jitter=f"{how} 2000 4000") for how in ("batched", "ordered", "unordered")),
    Load("free-0ms", FREE_AND_NEAR, "-c -d 4 -w 200 -m 300", _goodput(92)),
    Load("free-2ms", FREE, "-c -d 4 -w 200 -m 300", _goodput(92)),
    *(Load(f"free-{protocol}-{direction}", FREE, f"{protocol} 500 {ends}:{direction}:128:4",
           _goodput(92), "storage")
      for protocol in ("nvme", "nfs") for direction, ends in [("read", "0:1"), ("write", "1:0")]),
]


def main() -> None:
    parser = argparse.ArgumentParser(prog="make bench-targets BENCH_TARGETS=", description=__doc__,
                                     epilog=f"The loads: {', '.join(case.name for case in CASES)}")
    add_choices(parser, 5)
    parser.add_argument("--sides", nargs="+", choices=SIDES, default=SIDES)
    options = parser.parse_args()

    run_loads(options, CASES, options.sides)
    for kernel in options.kernels:
        if is_whole(kernel, CASES):
            save(f"vm-{kernel}", table(kernel, CASES))


if __name__ == "__main__":
    main()
