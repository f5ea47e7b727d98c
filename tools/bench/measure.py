# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""The figures of one incast, from what the guest saw on the wire and not from the module."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from math import nan
from pathlib import Path
from statistics import fmean

from capture import OVERHEAD_BYTES, Packet, psn_distance, read_packets

# The seconds that perftest itself measures in a run of four, from the first packet.
MEASURED_FROM_S = 1.0
MEASURED_TO_S = 3.0

_WRITE_FIRST = 0x06
_RETH_BYTES = 16

Series = list[tuple[float, int]]


@dataclass
class Result:
    goodput_mbps: float
    dropped: int
    dropped_percent: float
    mean_queue: float
    jain: float
    finished: bool
    queue: Series  # packets at the bottleneck
    deliveries: list[Series]  # for each QP, the payload bytes that the receiver accepted


LOCKED_UP = Result(nan, 0, nan, nan, nan, finished=False, queue=[], deliveries=[])


def _accepted(packets: list[Packet]) -> Iterator[Packet]:
    """What a go-back-N receiver keeps of one QP's packets: each PSN once, in order."""
    origin = packets[0].psn
    expected = min(psn_distance(packet.psn, origin) for packet in packets)
    for packet in packets:
        if psn_distance(packet.psn, origin) == expected:
            expected += 1
            yield packet


def _payload_bytes(packet: Packet) -> int:
    return packet.wire_bytes - OVERHEAD_BYTES - _RETH_BYTES * (packet.opcode == _WRITE_FIRST)


def _measured(series: Series) -> list[int]:
    return [value for time, value in series if MEASURED_FROM_S <= time < MEASURED_TO_S]


def measure(folder: Path, qps: int) -> Result:
    by_qp: dict[int, list[Packet]] = defaultdict(list)
    for packet in read_packets(folder / "arrivals.pcap"):
        by_qp[packet.qpn].append(packet)
    if not by_qp:
        raise SystemExit(f"no packet arrived; see the logs in {folder}")
    start_ns = min(packets[0].time_ns for packets in by_qp.values())

    deliveries = [[((packet.time_ns - start_ns) / 1e9, _payload_bytes(packet))
                   for packet in _accepted(packets)] for packets in by_qp.values()]
    shares = [sum(_measured(series)) for series in deliveries]
    total = sum(shares)

    samples = [[int(field) for field in line.split()]
               for line in (folder / "queue").read_text().splitlines()]
    queue = [((time_ns - start_ns) / 1e9, backlog) for time_ns, backlog, _, _ in samples]
    _, _, sent, dropped = samples[-1]
    backlogs = _measured(queue)

    return Result(
        goodput_mbps=total * 8 / 1e6 / (MEASURED_TO_S - MEASURED_FROM_S),
        dropped=dropped,
        dropped_percent=100 * dropped / (sent + dropped),
        # A collapse can starve the guest so that not even the sampler runs.
        mean_queue=fmean(backlogs) if backlogs else nan,
        # Over all the QPs asked for, also those of which nothing arrived.
        jain=total**2 / (qps * sum(share**2 for share in shares)) if total else 0,
        finished=not (folder / "unfinished").exists(),
        queue=queue,
        deliveries=deliveries,
    )
