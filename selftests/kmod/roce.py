# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""RoCEv2 packets over IPv4 or IPv6, from the IP header on."""

import socket
import struct
import zlib
from collections import namedtuple

ETH_P_ALL, ETH_P_IP = 0x0003, 0x0800
ROCE_PORT = 4791
IP_BYTES = 20
UDP_BYTES = 8
ICRC_BYTES = 4
# As a NIC marks a CNP: DSCP 48 and ECT.
FORGED_TOS = 48 << 2 | 2
PSN_MASK = QPN_MASK = 0xFFFFFF
# Opcode, flags, partition key, congestion bits and QPN, AckReq and PSN.
BTH = struct.Struct("!BBHII")
READ, DATA_FIRST, DATA_MIDDLE, DATA_LAST, DATA_ONLY, ACK = range(0x0C, 0x12)
ACK_SYNDROME, NAK_SYNDROME, RNR_SYNDROME = 0x1F, 0x60, 0x21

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


def bth(opcode, qpn, psn, flags=0):
    return BTH.pack(opcode, flags, 0xFFFF, qpn, psn & PSN_MASK)


def datagram(payload, source, destination):
    """The kernel would replace an ID of 0."""
    length = UDP_BYTES + len(payload)
    return struct.pack("!BBHHHBBH4s4sHHHH", 0x45, FORGED_TOS, IP_BYTES + length, 1, 0x4000, 64,
                       socket.IPPROTO_UDP, 0, socket.inet_aton(source),
                       socket.inet_aton(destination), 0, ROCE_PORT, length, 0) + payload


def sealed(transport, source, destination):
    data = datagram(transport + bytes(ICRC_BYTES), source, destination)[:-ICRC_BYTES]
    return data + icrc(data)


class Packet(namedtuple("Packet", "data opcode flags qpn asks_ack psn body")):
    @classmethod
    def parse(cls, data):
        start = len(_IP_VARIANT[data[0] >> 4]) + UDP_BYTES
        opcode, flags, _, qpn, psn = BTH.unpack_from(data, start)
        return cls(data, opcode, flags, qpn & QPN_MASK, bool(psn >> 31), psn & PSN_MASK,
                   data[start + BTH.size:-ICRC_BYTES])
