# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""RoCEv2 packets over IPv4 or IPv6, from the IP header on."""

import struct
import zlib
from collections import namedtuple

UDP_BYTES = 8
ICRC_BYTES = 4
PSN_MASK = QPN_MASK = 0xFFFFFF
# Opcode, flags, partition key, congestion bits and QPN, AckReq and PSN.
BTH = struct.Struct("!BBHII")

# By IP version, ones where a router may write: class, label, hop limit and checksum.
_IP_VARIANT = {
    4: bytes.fromhex("00ff 0000 0000 0000 ff00 ffff") + bytes(8),
    6: bytes.fromhex("0fff ffff 0000 00ff") + bytes(32),
}
# The UDP checksum, and the BTH's congestion bits.
_TRANSPORT_VARIANT = bytes.fromhex("0000 0000 0000 ffff 0000 0000 ff")


def icrc(data):
    covered = bytearray(data)
    for offset, ones in enumerate(_IP_VARIANT[data[0] >> 4] + _TRANSPORT_VARIANT):
        covered[offset] |= ones
    return zlib.crc32(b"\xff" * 8 + covered).to_bytes(ICRC_BYTES, "little")


class Packet(namedtuple("Packet", "data opcode qpn asks_ack psn")):
    @classmethod
    def parse(cls, data):
        opcode, _, _, qpn, psn = BTH.unpack_from(data, len(_IP_VARIANT[data[0] >> 4]) + UDP_BYTES)
        return cls(data, opcode, qpn & QPN_MASK, bool(psn >> 31), psn & PSN_MASK)
