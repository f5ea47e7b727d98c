# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Prints, as JSON, the totals that a capture of one connection shows at its requester."""

import json
import struct
import sys
from collections import Counter
from pathlib import Path

from capture import BTH_OFFSET, OVERHEAD_BYTES, read_packets

MTU = 1024
BTH_BYTES = 12
RETH_BYTES = 16
AETH_BYTES = 4
READ_REQUEST = 0x0C
# By opcode: the kind, the bytes of extension headers, and whether the packet ends a message.
DATA = {
    0x00: ("send", 0, False), 0x01: ("send", 0, False), 0x02: ("send", 0, True),
    0x03: ("send", 4, True), 0x04: ("send", 0, True), 0x05: ("send", 4, True),
    0x06: ("write", RETH_BYTES, False), 0x07: ("write", 0, False), 0x08: ("write", 0, True),
    0x09: ("write", 4, True), 0x0A: ("write", RETH_BYTES, True), 0x0B: ("write", RETH_BYTES + 4, True),
    0x0D: ("read", AETH_BYTES, False), 0x0E: ("read", 0, False), 0x0F: ("read", AETH_BYTES, False),
    0x10: ("read", AETH_BYTES, False),
}

totals = Counter()
asked, carried = set(), set()
for packet in read_packets(Path(sys.argv[1])):
    if packet.opcode == READ_REQUEST:
        (length,) = struct.unpack_from("!I", packet.frame, BTH_OFFSET + BTH_BYTES + 12)
        for psn, offset in enumerate(range(0, length, MTU), packet.psn):
            totals["retransmitted_bytes" if psn in asked else "read_bytes"] += min(MTU, length - offset)
            asked.add(psn)
    elif packet.opcode in DATA:
        kind, header_bytes, is_last = DATA[packet.opcode]
        padding = packet.frame[BTH_OFFSET + 1] >> 4 & 3
        payload = packet.wire_bytes - OVERHEAD_BYTES - header_bytes - padding
        if packet.psn not in carried:
            totals["delivered_bytes"] += payload
        if kind != "read" and packet.psn in carried:
            totals["retransmitted_bytes"] += payload
        elif kind != "read":
            totals[f"{kind}_bytes"] += payload
            totals[f"{kind}s"] += is_last
        carried.add(packet.psn)
print(json.dumps(totals))
