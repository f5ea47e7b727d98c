# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""A client of a program's status socket that makes none of the command's own checks.

usage: status_client.py ask PID OWNER     prints the reply's errno, and whether it has a QP or a name
       status_client.py silent PID COUNT  holds so many connections, and sends nothing

PID is the one in the socket's name. The request comes with a file of that OWNER, or none for "none".
"""

import errno
import fcntl
import os
import re
import signal
import socket
import struct
import sys
from pathlib import Path

HEADER = Path(__file__).parents[2] / "lib/process/status.h"
REPLY = struct.Struct("4I16s")


def connect(pid: str) -> socket.socket:
    name = re.findall(rf"@(powercc-verbs/{pid}-\w+)", Path("/proc/net/unix").read_text())[0]
    connection = socket.socket(socket.AF_UNIX)
    connection.connect("\0" + name)
    return connection


def ask(pid: str, owner: str) -> None:
    version = int(re.findall(r"PROCESS_VERSION (\d+)", HEADER.read_text())[0])
    files = []
    if owner != "none":
        files.append(os.pipe()[0])
        fcntl.fcntl(files[0], fcntl.F_SETOWN, int(owner))
    connection = connect(pid)
    try:
        socket.send_fds(connection, [struct.pack("I1020x", version)], files)
    except BrokenPipeError:
        pass  # The refusal has come first.
    _, error, _, flows, command = REPLY.unpack(connection.recv(REPLY.size, socket.MSG_WAITALL))
    print(errno.errorcode.get(error, "OK"), "shown" if flows or any(command) else "empty")


def stay_silent(pid: str, count: str) -> None:
    connections = [connect(pid) for _ in range(int(count))]
    print(len(connections), flush=True)
    signal.pause()


{"ask": ask, "silent": stay_silent}[sys.argv[1]](*sys.argv[2:])
