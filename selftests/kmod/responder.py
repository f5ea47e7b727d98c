# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""usage: responder.py HABIT

Runs in the VM's router, which must not forward host 1's responses to host 0 itself. Passes them on
as a responder with one of HABITS would have sent them. Prints a line when it is ready, and one for
each packet that it has changed or added.
"""

import socket
import sys

from roce import (ACK, ACK_SYNDROME, DATA_FIRST, DATA_LAST, DATA_MIDDLE, DATA_ONLY, ETH_P_ALL,
                  ETH_P_IP, NAK_SYNDROME, READ, Packet, bth, sealed)

READER, RESPONDER = "10.0.0.2", "10.0.1.2"
REMOTE_ACCESS_ERROR = 0x62
# Coprime with the packets of a piece, so that every place in one is hit.
EVERY = 37

# The PSNs at which requests have begun, and which have not been answered since.
requested = set()


def changed(packet, opcode, psn=None, syndrome=ACK_SYNDROME):
    print(opcode, flush=True)
    aeth = b"" if opcode == DATA_MIDDLE else bytes([syndrome, 0, 0, 0])
    flags, data = packet.flags, packet.body[0 if packet.opcode == DATA_MIDDLE else 4:]
    if opcode == ACK:
        flags, data = 0, b""
    header = bth(opcode, packet.qpn, packet.psn if psn is None else psn, flags)
    return sealed(header + aeth + data, RESPONDER, READER)


def begins_repeats_anew(packet, is_due):
    """As hardware does. rxe would go on with a middle or a last packet."""
    if is_due:
        return
    if packet.psn in requested and packet.opcode in (DATA_MIDDLE, DATA_LAST):
        yield changed(packet, DATA_FIRST if packet.opcode == DATA_MIDDLE else DATA_ONLY)
    else:
        yield packet.data
    requested.discard(packet.psn)


def has_forgotten_that_it_begins(packet, _):
    """As rxe does after its host has refused a first packet."""
    if packet.opcode in (DATA_FIRST, DATA_ONLY):
        yield changed(packet, DATA_MIDDLE if packet.opcode == DATA_FIRST else DATA_LAST)
    else:
        yield packet.data


def repeats_an_ack(packet, is_due):
    if is_due:
        yield changed(packet, ACK, packet.psn - 2)
    yield packet.data


def acknowledges_a_read(packet, is_due):
    """A duplicate SEND is answered with the last PSN that was executed, which may be a READ's."""
    if is_due:
        yield changed(packet, ACK)
    yield packet.data


def naks_amid_data(packet, is_due):
    yield changed(packet, ACK, syndrome=NAK_SYNDROME) if is_due else packet.data


def fails_amid_data(packet, _):
    if packet.opcode == DATA_MIDDLE:
        yield changed(packet, ACK, syndrome=REMOTE_ACCESS_ERROR)
    elif packet.opcode == DATA_FIRST:
        yield packet.data


HABITS = {habit.__name__: habit for habit in (
    begins_repeats_anew, has_forgotten_that_it_begins, repeats_an_ack, acknowledges_a_read,
    naks_amid_data, fails_amid_data)}

with (socket.socket(socket.AF_PACKET, socket.SOCK_DGRAM, socket.htons(ETH_P_ALL)) as tap,
      socket.socket(socket.AF_INET, socket.SOCK_RAW, socket.IPPROTO_RAW) as raw):
    SO_RCVBUFFORCE = 33
    tap.setsockopt(socket.SOL_SOCKET, SO_RCVBUFFORCE, 1 << 24)
    print("ready", flush=True)
    data_packets = 0
    while True:
        data, (link, protocol, direction, *_) = tap.recvfrom(2048)
        if protocol != ETH_P_IP or direction != socket.PACKET_HOST or data[9] != socket.IPPROTO_UDP:
            continue
        packet = Packet.parse(data)
        if link == "port0":
            if packet.opcode == READ:
                requested.add(packet.psn)
        elif DATA_FIRST <= packet.opcode <= DATA_ONLY:
            data_packets += 1
            for each in HABITS[sys.argv[1]](packet, data_packets % EVERY == 0):
                raw.sendto(each, (READER, 0))
        else:
            raw.sendto(data, (READER, 0))
