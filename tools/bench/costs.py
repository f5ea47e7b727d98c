# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""What the module costs with no settings, and how it does with READs and competing flows."""

from cases import FREE, FREE_AND_NEAR, REFERENCE, Link
from loads import Figures, Load, Row, mbps, named, percent_of_no_module, times_no_module


def _instructions(figures: Figures) -> float:
    return (figures["time_ns"] - figures["idle_ns"]) / figures["packets"]


def _dropped_percent(figures: Figures) -> float:
    return 100 * figures["drops"] / (figures["drops"] + figures["passed"])


def _large_reads(rd_atomic: int) -> list[Load]:
    def load(name: str, link: Link, options: str, jitter: str = "") -> Load:
        return Load(f"READs, {name}, rd_atomic {rd_atomic}", link,
                    f"-r -s 131072 -d 4 -a {rd_atomic} -w 500 -m 2500 {options}",
                    [Row("Mbit/s", mbps, percent_of_no_module(90)),
                     Row("% dropped", _dropped_percent)], jitter=jitter)

    return [load("1 QP", REFERENCE.link, ""),
            load("4 QPs", REFERENCE.link, "-q 4"),
            load("deep buffer", Link(50, 2, 1024), ""),
            load("jitter", Link(50, 2, 1024), "", "ordered 2000 4000"),
            load("0.5% loss", Link(50, 2, 1024, 0.5), "")]


def _competing(name: str, kind: str) -> Load:
    return Load(name, REFERENCE.link, "-d 4 -m 8000",
                [Row("the QP, Mbit/s", mbps),
                 Row("the competing flow, Mbit/s", named("rival_bps", 1e6))], kind)


GROUPS = {
    "free": [Load(f"latency, {link.delay_ms:g} ms of delay", link, "-s 64 -p -w 200 -m 200",
                  [Row("us", named("median_ns", 1e3))]) for link in (FREE, FREE_AND_NEAR)],
    "reads": [
        Load("READ incast", REFERENCE.link, "-r -q 10 -s 16384 -d 4 -w 1000 -m 4000",
             [Row("Mbit/s", mbps), Row("% dropped", _dropped_percent)]),
        *(load for rd_atomic in (128, 16) for load in _large_reads(rd_atomic)),
    ],
    # Timeout 20 is 4 s: thousands of QPs wait that long for one CPU, with or without the module.
    "scale": [
        Load(f"{qps} QPs, {kb} KB messages", FREE,
             f"-q {qps} -s {kb * 1024} -t 20 -w {warm_up_ms} -m 1000",
             [Row("instructions per packet", _instructions, target, 0)])
        for kb, target in [(1, None), (8, times_no_module(1.25))]
        for qps, warm_up_ms in [(400, 500), (4000, 2000)]],
    "rivals": [
        _competing("CUBIC joins a QP", "before_cubic"),
        _competing("beside an unpaced QP", "beside_qp"),
    ],
    # Over loopback a datagram passes two hooks, where a host's packet passes one.
    "other": [
        Load("a UDP packet, sent or received", FREE, "",
             [Row("instructions", named("datagram_ns", 2), decimals=0)], "udp"),
    ],
    "memory": [
        Load("memory, 4000 QPs", FREE, "-q 4000 -s 1024 -t 20 -m 1000",
             [Row("bytes per QP", named("qp_bytes"), decimals=0)], "memory"),
    ],
}
