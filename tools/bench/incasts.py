# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""The targets for incasts on the reference link, and the incasts of READs."""

from cases import REFERENCE
from loads import Figures, Load, Row, at_least, at_most, mbps, named, under

GOODPUT_MBPS = at_least(45)
# READs are measured from the first request on.
READ_GOODPUT_MBPS = at_least(44)
DROPPED_PERCENT = under(1)
JAIN = at_least(0.9)


def _read_incast(kb: int, qps: int, max_rd_atomic: int) -> Load:
    size = f"{kb} KB" if kb < 1024 else f"{kb // 1024} MB"
    return Load(f"READs of {size}, {qps} QP{'s' * (qps > 1)}, max_rd_atomic {max_rd_atomic}", REFERENCE.link,
                f"-r -s {kb * 1024} -q {qps} -a {max_rd_atomic} -d 4 -m 2000",
                [Row("Mbit/s", mbps, READ_GOODPUT_MBPS),
                 Row("% dropped", named("dropped_percent"), DROPPED_PERCENT, 2),
                 Row("Jain", named("jain"), decimals=3)],
                kind="incast")


def _times_link(figures: Figures) -> float:
    return REFERENCE.link.payload_mbps() * figures["send_524288_ns"] / (3 * 524288 * 8e3)


GROUPS = {
    "mpi": [
        Load("MPI, 3 first messages of 512 KB", REFERENCE.link, "UCX send 524288 1",
             [Row("ms", named("send_524288_ns", 1e6), decimals=0),
              Row("times the link's time", _times_link, at_most(1.3), 2)], "mpi", senders=3),
    ],
    "read-incast": [_read_incast(kb, qps, max_rd_atomic)
                    for kb in (64, 1024) for qps in (1, 10, 64) for max_rd_atomic in (16, 128)],
}
