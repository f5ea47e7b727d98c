# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""usage: forge.py KIND QPN

Runs in the VM's router, and sends packets of its own making to a busy QP of host 1. Each function
in KINDS yields one round of them. Prints how many it sent.
"""

import socket
import struct
import sys
import time

from roce import BTH, ICRC_BYTES, PSN_MASK, UDP_BYTES, Packet, icrc

HOST, PEER, STRANGER = "10.0.1.2", "10.0.0.2", "10.0.2.2"
ROCE_PORT = 4791
IP_BYTES = 20
ETH_P_ALL, ETH_P_IP = 0x0003, 0x0800
OPCODE_ACK, OPCODE_CNP = 0x11, 0x81
BECN = 1 << 30
ACK, NAK, RNR_NAK = 0x1F, 0x60, 0x21
FAR_PSNS = 1 << 20
NO_SUCH_QPN = 0xFFFF0
ROUNDS, PAUSE_S = 20, 0.002


def datagram(payload, source=PEER):
    """As a NIC marks a CNP: DSCP 48 and ECT. The kernel would replace an ID of 0."""
    length = UDP_BYTES + len(payload)
    return struct.pack("!BBHHHBBH4s4sHHHH", 0x45, 48 << 2 | 2, IP_BYTES + length, 1, 0x4000, 64,
                       socket.IPPROTO_UDP, 0, socket.inet_aton(source), socket.inet_aton(HOST),
                       0, ROCE_PORT, length, 0) + payload


def sealed(transport, source=PEER):
    data = datagram(transport + bytes(ICRC_BYTES), source)[:-ICRC_BYTES]
    return data + icrc(data)


def damaged(data):
    return data[:-1] + bytes([data[-1] ^ 1])


def truncations(data):
    """At every length: once with headers that agree, and once with those of the whole."""
    for end in range(IP_BYTES + UDP_BYTES, len(data)):
        yield datagram(data[IP_BYTES + UDP_BYTES:end])
        yield data[:end]


def cnp(qpn, source=PEER):
    return sealed(BTH.pack(OPCODE_CNP, 0, 0xFFFF, BECN | qpn, 0) + bytes(16), source)


def ack(syndrome, qpn, psn, source=PEER):
    header = BTH.pack(OPCODE_ACK, 0, 0xFFFF, qpn, psn & PSN_MASK)
    return sealed(header + bytes([syndrome, 0, 0, 0]), source)


def next_unacknowledged(qpn):
    with socket.socket(socket.AF_PACKET, socket.SOCK_DGRAM) as tap:
        tap.bind(("port1", ETH_P_ALL))
        tap.settimeout(5)
        while True:
            data, (_, protocol, *_) = tap.recvfrom(2048)
            if protocol == ETH_P_IP and data[9] == socket.IPPROTO_UDP:
                packet = Packet.parse(data)
                if (packet.opcode, packet.qpn) == (OPCODE_ACK, qpn):
                    return packet.psn + 1


def cnps(qpn):
    yield cnp(qpn)


def stray_cnps(qpn):
    yield from (cnp(NO_SUCH_QPN), cnp(qpn, STRANGER), damaged(cnp(qpn)))


def truncated_cnps(qpn):
    yield from truncations(cnp(qpn))


def stray_acks(qpn):
    psn = next_unacknowledged(qpn) + 2
    for syndrome in ACK, NAK, RNR_NAK:
        yield ack(syndrome, NO_SUCH_QPN, psn)
        yield ack(syndrome, qpn, psn, STRANGER)
        yield ack(syndrome, qpn, psn - FAR_PSNS)
        # rxe itself would accept this one if its ICRC were valid.
        yield damaged(ack(syndrome, qpn, psn + FAR_PSNS))


def truncated_acks(qpn):
    """NAKs for a packet in flight, so that the counters would show it if one were accepted."""
    yield from truncations(ack(NAK, qpn, next_unacknowledged(qpn) + 2))


KINDS = {kind.__name__: kind for kind in (cnps, stray_cnps, truncated_cnps, stray_acks,
                                          truncated_acks)}

sent = 0
with socket.socket(socket.AF_INET, socket.SOCK_RAW, socket.IPPROTO_RAW) as raw:
    for _ in range(ROUNDS):
        for forged in KINDS[sys.argv[1]](int(sys.argv[2])):
            raw.sendto(forged, (HOST, 0))
            sent += 1
        time.sleep(PAUSE_S)
print(sent)
