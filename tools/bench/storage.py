# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""fio over NVMe/RDMA and NFS/RDMA."""

from typing import NamedTuple

from cases import FREE, REFERENCE, Link
from incasts import DROPPED_PERCENT
from loads import (NO_QP_FAILS, Figures, Load, Row, Target, at_least, at_most, mbps, named,
                   percent_of_no_module)
from perf import DEEP

# The requests that a stream has under way, by their size in KB. One stream can fill the reference
# link with each.
_DEPTHS = {4: 16, 128: 4, 1024: 2}
_BULK_KB = 128
_CONGESTED_MS = 2000
# The guest's CPU is busy throughout, which makes this time the most expensive.
_FREE_MS = 500


class Stream(NamedTuple):
    client: int
    server: int
    direction: str
    kb: int
    depth: int


def _through_link(host: int, direction: str, kb: int) -> Stream:
    """The bottleneck leads to host 0, so that host serves the writes and asks for the reads."""
    client, server = (host, 0) if direction == "write" else (0, host)
    return Stream(client, server, direction, kb, _DEPTHS[kb])


def _two_hosts(direction: str, kb: int) -> list[Stream]:
    return [_through_link(host, direction, kb) for host in (1, 2)]


def _first_iops(figures: Figures) -> float:
    return figures["first_requests"] * 1e9 / figures["first_time_ns"]


def _link_percent(figures: Figures) -> float:
    """Of the payload that the link can carry. Retransmissions do not count."""
    return 100 * figures["link_bytes"] * 8e3 / figures["time_ns"] / REFERENCE.link.payload_mbps()


_THROUGHPUT = Row("Mbit/s", mbps, percent_of_no_module(90))
_DROPPED = Row("% dropped", named("dropped_percent"), decimals=2)
_ERRORS = Row("fio errors", named("errors"), at_most(0), 0)
_NVME_BULK_WRITES = [
    _THROUGHPUT._replace(target=percent_of_no_module(100)),
    _THROUGHPUT._replace(target=at_least(42)),
    _DROPPED._replace(target=DROPPED_PERCENT),
]
_BESIDE_BULK = [
    _THROUGHPUT,
    Row("4 KB IOPS", _first_iops,
        Target("5 times or more", lambda none, module: module >= 5 * none and module > 0, True)),
    Row("% of the link", _link_percent, at_least(85)),
    _DROPPED,
]


def _cells(protocol: str) -> list[Load]:
    def cell(name: str, link: Link, ms: int, streams: list[Stream], rows: list[Row]) -> Load:
        options = [protocol.lower(), str(ms), *(":".join(map(str, each)) for each in streams)]
        return Load(f"{protocol}, {name}", link, " ".join(options), [*rows, _ERRORS], "storage",
                    senders=max(max(each.client, each.server) for each in streams))

    def free(name: str, streams: list[Stream]) -> Load:
        return cell(f"{name}, free", FREE, _FREE_MS, streams,
                    [_THROUGHPUT._replace(target=percent_of_no_module(92))])

    def congested(name: str, streams: list[Stream], rows: list[Row]) -> Load:
        return cell(name, REFERENCE.link, _CONGESTED_MS, streams, [*rows, NO_QP_FAILS])

    cells = []
    for direction in ("read", "write"):
        for kb in _DEPTHS:
            name = f"{kb} KB {direction}s" if kb < 1024 else f"{kb // 1024} MB {direction}s"
            stricter = (protocol, direction, kb) == ("NVMe", "write", _BULK_KB)
            cells += [free(name, [_through_link(1, direction, kb)]),
                      congested(f"{name}, congested", _two_hosts(direction, kb),
                                _NVME_BULK_WRITES if stricter else [_THROUGHPUT, _DROPPED])]

    mixed = f"{_BULK_KB} KB mixed"
    writer = _through_link(1, "write", _BULK_KB)
    cells += [free(mixed, [writer, writer._replace(direction="read")]),
              congested(f"{mixed}, congested", [writer, _through_link(2, "read", _BULK_KB)],
                        [_THROUGHPUT, _DROPPED])]

    # On a host of its own, because a QP keeps its requests in order. Beside reads its data waits
    # in the bottleneck's queue, and beside writes its commands do. With no module, only the deep
    # buffer keeps the bulk streams from stalling and leaving the link to the small reads.
    for direction in ("read", "write"):
        small = _through_link(3, direction, 4)._replace(direction="read", depth=1)
        for link in (REFERENCE.link, DEEP.link):
            cells.append(cell(f"4 KB beside {direction}s, {link.buffer_kb} KB buffer", link,
                              _CONGESTED_MS, [small, *_two_hosts(direction, _BULK_KB)],
                              [*_BESIDE_BULK, NO_QP_FAILS]))
    return cells


GROUPS = {protocol.lower(): _cells(protocol) for protocol in ("NVMe", "NFS")}
