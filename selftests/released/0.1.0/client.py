# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""usage: client.py DRIVER_KO

A netlink client that knows only the spec of 0.1.0. It uses every command, and has to receive
every attribute that the kernel sends. It skips attributes and notifications that are newer.
"""
import errno
import select
import socket
import subprocess
import sys
from pathlib import Path

from lib import Netlink, NlError, YnlFamily
from lib.ynl import NlMsgs

SPEC = str(Path(__file__).with_name("powercc.yaml"))
REPORT = Path("/sys/module/released_nic/parameters/report")
SYSFS = Path("/sys/kernel/powercc/released0")
DEV = {"name": "released0"}
QP = {"dev": "released0", "qpn": 17}
SETTINGS = {
    "enable": 1, "profile": "evolved", "line-rate-bps": 20000000000, "min-rate-bps": 2000000,
    "start-rate-bps": 300000000, "beta-bps": 40000, "gamma-permille": 501, "target-permille": 1101,
    "ecn-floor-permille": 1501, "base-rtt-ns": 28960, "fast-react": 0, "window": "fixed",
    "observe-only": 0, "ecn": 1, "rtt-floor-ns": 2000,
}
QP_SETTINGS = {"profile": "original", "cap-bps": 1000000000, "exempt": 0}
MATCH = {"address": socket.inet_pton(socket.AF_INET6, "fd00::"), "prefix-len": 8, "dscp": 46}
ONLY_SENT = {("dev", "drop-rule"), ("dev", "reset"), ("dev", "replace"), ("dev", "check-only"),
             ("flow", "reset")}

ynl = YnlFamily(SPEC, "", process_unknown=True)
received = set()
listener = socket.socket(socket.AF_NETLINK, socket.SOCK_RAW, Netlink.NETLINK_GENERIC)


def note(space, message):
    for name, attribute in ynl.attr_sets[space].attrs.items():
        if name not in message:
            continue
        received.add((space, name))
        if attribute["type"] == "nest":
            for inner in message[name] if attribute.is_multi else [message[name]]:
                note(attribute["nested-attributes"], inner)
    return message


def expect(actual, wanted):
    assert wanted and {key: actual.get(key) for key in wanted} == wanted, (actual, wanted)


def device():
    return note("dev", ynl.do("dev-get", DEV))


def flow():
    return note("flow", ynl.do("flow-get", QP))


def notifications():
    while True:
        if not select.select([listener], [], [], 10)[0]:
            yield None, None
        for message in NlMsgs(listener.recv(1 << 16)):
            operation = ynl.rsp_by_value.get(message.raw[0])
            if operation:
                ynl.handle_ntf(ynl.nlproto.decode(ynl, message, operation))
                yield operation.name, note(operation.attr_set.name, ynl.async_msg_queue.pop()["msg"])


def await_event(name, wanted):
    for kind, message in events:
        assert kind, f"no {name} with {wanted}"
        if kind == name and all(message.get(key) == value for key, value in wanted.items()):
            return message


def refused(error, operation, request):
    try:
        ynl.do(operation, request)
    except NlError as refusal:
        assert refusal.error == error, (request, str(refusal))
    else:
        raise AssertionError(f"{request} was accepted")


def use_device():
    ynl.do("dev-set", {**DEV, "settings": SETTINGS, "rule": [{**MATCH, "settings": QP_SETTINGS}]})
    expect(await_event("dev-change-ntf", DEV)["settings"], SETTINGS)
    got = device()
    expect(got, {**DEV, "link-bps": 25000000000})
    expect(got["settings"], SETTINGS)
    expect(got["chosen"], SETTINGS)
    expect(got["rule"][0], {**MATCH, "address": "fd00::"})
    expect(got["rule"][0]["settings"], QP_SETTINGS)
    for name, value in SETTINGS.items():
        assert (SYSFS / name.replace("-", "_")).read_text() == f"{value}\n", name
    assert {"rxe0", "rxe1", "released0"} <= {each["name"] for each in ynl.dump("dev-get", {})}

    ynl.do("dev-set", {**DEV, "settings": {"gamma-permille": 1}, "check-only": True})
    expect(device()["settings"], SETTINGS)
    ynl.do("dev-set", {**DEV, "drop-rule": [MATCH],
                       "reset": [ynl.attr_sets["settings"]["gamma-permille"].value]})
    got = device()
    assert "rule" not in got and got["settings"]["gamma-permille"] == 800, got
    ynl.do("dev-set", {**DEV, "replace": True, "settings": {"profile": "evolved"}})
    expect(device()["settings"], {"profile": "evolved", "beta-bps": 250000000})

    refused(errno.ENODEV, "dev-get", {"name": "absent0"})
    refused(errno.ERANGE, "dev-set", {**DEV, "settings": {"gamma-permille": 1001}})
    refused(errno.ENOENT, "dev-set", {**DEV, "drop-rule": [MATCH]})


def use_flow():
    ynl.do("flow-set", {**QP, "settings": QP_SETTINGS})
    expect(await_event("flow-change-ntf", QP)["settings"], QP_SETTINGS)
    expect(flow(), {**QP, "dev-id": device()["id"], "remote-qpn": 1017, "dscp": 26,
                    "command": "released", "profile": "original", "paced": True})
    ynl.do("flow-set", {**QP, "reset": [ynl.attr_sets["qp-settings"]["profile"].value]})
    expect(flow(), {"profile": "evolved"})
    assert [each["qpn"] for each in ynl.dump("flow-get", {"dev": "released0"})] == [17]
    refused(errno.ENOENT, "flow-get", {**QP, "qpn": 18})


def record():
    ynl.do("flow-record", QP)
    REPORT.write_text("20000 0 0 0")
    state = await_event("sample-ntf", {"event": "state", "flow-id": flow()["id"]})
    expect(state["settings"], {"profile": "evolved"})
    await_event("sample-ntf", {"event": "ack", "rtt-ns": 20000})
    REPORT.write_text("30000 1 0 1")
    await_event("sample-ntf", {"event": "ack", "rtt-ns": 30000, "ecn": True, "app-limited": True})
    expect(flow(), {"rtt-ns": 30000, "base-rtt-ns": 20000, "limit": "application"})
    REPORT.write_text("0 0 1 0")
    await_event("sample-ntf", {"event": "timeout"})
    expect(device()["counters"], {"acks": 2, "naks": 1, "cnps-received": 1})


listener.bind((0, 0))
for group in "monitor", "samples":
    listener.setsockopt(Netlink.SOL_NETLINK, Netlink.NETLINK_ADD_MEMBERSHIP,
                        ynl.nlproto.get_mcast_id(group, ynl.mcast_groups))
events = notifications()

subprocess.run(["insmod", sys.argv[1]], check=True)
await_event("dev-add-ntf", {"name": "unnamed0"})
await_event("flow-add-ntf", QP)
use_device()
use_flow()
record()
subprocess.run(["rmmod", "released_nic"], check=True)
await_event("flow-del-ntf", QP)
await_event("dev-del-ntf", DEV)

known = {(space, name) for space, attributes in ynl.attr_sets.items()
         for name, attribute in attributes.attrs.items() if attribute["type"] != "pad"}
assert received == known - ONLY_SENT, f"never received: {known - ONLY_SENT - received}"
print(f"received {len(received)} attributes")
