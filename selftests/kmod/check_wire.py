# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Checks each packet's ICRC and each QP's order. Prints the packets, and those that ask for an ACK."""

import sys
from pathlib import Path

from capture import ETHERNET_BYTES, psn_distance, read_packets
from roce import ICRC_BYTES, Packet, icrc

packets = [Packet.parse(each.frame[ETHERNET_BYTES:]) for each in read_packets(Path(sys.argv[1]))]
if not packets:
    sys.exit("the capture has no packet")
last_psn = {}
for packet in packets:
    if icrc(packet.data[:-ICRC_BYTES]) != packet.data[-ICRC_BYTES:]:
        sys.exit(f"PSN {packet.psn} has a bad ICRC")
    if psn_distance(packet.psn, last_psn.get(packet.qpn, packet.psn - 1)) != 1:
        sys.exit(f"PSN {packet.psn} is out of order")
    last_psn[packet.qpn] = packet.psn
print(len(packets), sum(packet.asks_ack for packet in packets))
