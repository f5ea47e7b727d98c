# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""usage: forge.py KIND QPN

Runs in the VM's router, and sends packets of its own making to a busy QP of host 1. Each function
in KINDS yields one round of them. Prints how many it sent.
"""

import socket
import sys
import time

from roce import (ACK, ACK_SYNDROME, ETH_P_ALL, ETH_P_IP, FORGED_TOS, IP_BYTES, NAK_SYNDROME,
                  RNR_SYNDROME, UDP_BYTES, Packet, bth, datagram, sealed)

HOST, PEER, STRANGER = "10.0.1.2", "10.0.0.2", "10.0.2.2"
CNP = 0x81
BECN = 1 << 30
FAR_PSNS = 1 << 20
NO_SUCH_QPN = 0xFFFF0
ROUNDS, PAUSE_S = 20, 0.002


def damaged(data):
    return data[:-1] + bytes([data[-1] ^ 1])


def truncations(data):
    """At every length: once with headers that agree, and once with those of the whole."""
    for end in range(IP_BYTES + UDP_BYTES, len(data)):
        yield datagram(data[IP_BYTES + UDP_BYTES:end], PEER, HOST)
        yield data[:end]


def cnp(qpn, source=PEER):
    return sealed(bth(CNP, BECN | qpn, 0) + bytes(16), source, HOST)


def ack(syndrome, qpn, psn, source=PEER):
    return sealed(bth(ACK, qpn, psn) + bytes([syndrome, 0, 0, 0]), source, HOST)


def next_unacknowledged(qpn):
    with socket.socket(socket.AF_PACKET, socket.SOCK_DGRAM) as tap:
        tap.bind(("port1", ETH_P_ALL))
        tap.settimeout(5)
        while True:
            data, (_, protocol, *_) = tap.recvfrom(2048)
            # The last round's forgeries may still be in the router's queue.
            if protocol == ETH_P_IP and data[9] == socket.IPPROTO_UDP and data[1] != FORGED_TOS:
                packet = Packet.parse(data)
                if (packet.opcode, packet.qpn) == (ACK, qpn):
                    return packet.psn + 1


def cnps(qpn):
    yield cnp(qpn)


def stray_cnps(qpn):
    yield from (cnp(NO_SUCH_QPN), cnp(qpn, STRANGER), damaged(cnp(qpn)))


def truncated_cnps(qpn):
    yield from truncations(cnp(qpn))


def stray_acks(qpn):
    psn = next_unacknowledged(qpn) + 2
    for syndrome in ACK_SYNDROME, NAK_SYNDROME, RNR_SYNDROME:
        yield ack(syndrome, NO_SUCH_QPN, psn)
        yield ack(syndrome, qpn, psn, STRANGER)
        yield ack(syndrome, qpn, psn - FAR_PSNS)
        # rxe itself would accept this one if its ICRC were valid.
        yield damaged(ack(syndrome, qpn, psn + FAR_PSNS))


def truncated_acks(qpn):
    """NAKs for a packet in flight, so that the counters would show it if one were accepted."""
    yield from truncations(ack(NAK_SYNDROME, qpn, next_unacknowledged(qpn) + 2))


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
