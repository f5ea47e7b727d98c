# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Checks each packet's ICRC and each QP's order. Prints the packets, and those that ask for an ACK."""

import sys
import zlib
from pathlib import Path

from capture import ETHERNET_BYTES, psn_distance, read_packets

# From the IP header on: TOS, TTL, both checksums, and byte 4 of the BTH.
VARIANT_BYTES = (1, 8, 10, 11, 26, 27, 32)

packets = list(read_packets(Path(sys.argv[1])))
last_psn = {}
for packet in packets:
    covered = bytearray(packet.frame[ETHERNET_BYTES:-4])
    for offset in VARIANT_BYTES:
        covered[offset] = 0xFF
    if zlib.crc32(b"\xff" * 8 + covered).to_bytes(4, "little") != packet.frame[-4:]:
        sys.exit(f"PSN {packet.psn} has a bad ICRC")
    if psn_distance(packet.psn, last_psn.get(packet.qpn, packet.psn - 1)) != 1:
        sys.exit(f"PSN {packet.psn} is out of order")
    last_psn[packet.qpn] = packet.psn
print(len(packets), sum(packet.asks_ack for packet in packets))
