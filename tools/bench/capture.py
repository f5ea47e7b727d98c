# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""RoCEv2 packets over IPv4 and Ethernet, from a capture with nanosecond times."""

import struct
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

PSN_SPACE = 1 << 24
ETHERNET_BYTES = 14
BTH_OFFSET = ETHERNET_BYTES + 20 + 8
# All of a middle packet but its payload: up to the end of the BTH, and the ICRC.
OVERHEAD_BYTES = BTH_OFFSET + 12 + 4

_FILE_HEADER_BYTES = 24
_RECORD = struct.Struct("=IIII")


class Packet(NamedTuple):
    time_ns: int
    wire_bytes: int
    frame: bytes
    opcode: int
    qpn: int
    asks_ack: bool
    psn: int


def psn_distance(psn: int, origin: int) -> int:
    return (psn - origin + PSN_SPACE // 2) % PSN_SPACE - PSN_SPACE // 2


def read_packets(path: Path) -> Iterator[Packet]:
    with path.open("rb") as capture:
        capture.seek(_FILE_HEADER_BYTES)
        while record := capture.read(_RECORD.size):
            seconds, nanoseconds, kept, wire_bytes = _RECORD.unpack(record)
            frame = capture.read(kept)
            opcode, qpn, psn = struct.unpack_from("!BxxxII", frame, BTH_OFFSET)
            yield Packet(seconds * 10**9 + nanoseconds, wire_bytes, frame, opcode,
                         qpn % PSN_SPACE, bool(psn >> 31), psn % PSN_SPACE)
