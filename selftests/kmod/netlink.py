# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""usage: netlink.py CHECK [ARGUMENT...]

The kernel's own client speaks to the module, knowing only the spec.
"""
import errno
import json
import os
import random
import socket
import struct
import subprocess
import sys
import time
from pathlib import Path

TOP = Path(__file__).parents[2]
sys.path.insert(0, str(TOP / "build/kernel-tools/tools/net/ynl"))
from lib import Netlink, NlError, YnlFamily

SPEC = str(TOP / "Documentation/netlink/powercc.yaml")
ynl = YnlFamily(SPEC, "")
SYSFS = Path("/sys/kernel/powercc/rxe1")
NESTED = 0x8000
DEV = {"name": "rxe1"}


def rows(table):
    return [attr for attr in ynl.attr_sets[table].attrs.values() if attr["type"] != "pad"]


def bounds(attr):
    if "enum" in attr:
        return 0, len(ynl.consts[attr["enum"]].entries) - 1
    return attr["checks"]["min"], attr["checks"]["max"]


def named(attr, number):
    return ynl.consts[attr["enum"]].entries_by_val[number].name if "enum" in attr else number


def file_of(name):
    return name.replace("-", "_")


def state():
    device = ynl.do("dev-get", DEV)
    for growing in "counters", "totals", "rtt-bucket", "rtt-sum-ns":
        del device[growing]
    return device, [flow["settings"] for flow in ynl.dump("flow-get", {})]


def listen(*groups):
    """Returns a function that gives the events so far."""
    listener = YnlFamily(SPEC, "")
    listener.sock.bind((0, 0))
    for group in groups:
        listener.sock.setsockopt(Netlink.SOL_NETLINK, Netlink.NETLINK_ADD_MEMBERSHIP,
                                 listener.nlproto.get_mcast_id(group, listener.mcast_groups))
    return lambda: listener.check_ntf() or listener.async_msg_queue


def refused(error, message, operation, request):
    before = state()
    try:
        ynl.do(operation, request)
    except NlError as refusal:
        assert refusal.error == error, (request, str(refusal))
        assert message in (refusal.nl_msg.extack or {}).get("msg", ""), (request, str(refusal))
    else:
        raise AssertionError(f"{request} was accepted")
    assert state() == before, request


def agreement():
    names = {file_of(attr.name) for attr in rows("settings")}
    assert names == {path.name for path in SYSFS.iterdir() if path.is_file()}

    for attr in rows("settings"):
        path = SYSFS / file_of(attr.name)
        loaded = path.read_text()
        path.write_text("default")
        default = path.read_text()
        low, high = bounds(attr)
        for number in low, (low + high) // 2, high:
            value = named(attr, number)
            path.write_text(str(value))
            device = ynl.do("dev-get", DEV)
            assert device["settings"][attr.name] == value, (attr.name, value)
            assert device["chosen"][attr.name] == value

            ynl.do("dev-set", {**DEV, "reset": [attr.value]})
            assert path.read_text() == default, attr.name
            ynl.do("dev-set", {**DEV, "settings": {attr.name: value}})
            assert path.read_text() == f"{value}\n", (attr.name, value)
        ynl.do("dev-set", {**DEV, "replace": True})
        assert path.read_text() == loaded, attr.name

    device = ynl.do("dev-get", DEV)
    for table in "counters", "totals":
        counts = {file_of(name): count for name, count in device[table].items()}
        assert counts == {path.name: int(path.read_text()) for path in (SYSFS / table).iterdir()}
    assert device["counters"]["packets-paced"] >= device["counters"]["acks"] > 0
    assert device["totals"]["delivered-bytes"] == device["totals"]["send-bytes"] == 65536

    buckets = device["rtt-bucket"]
    assert all(one["high-ns"] == other["low-ns"] for one, other in zip(buckets, buckets[1:]))
    least, most = (sum(each["samples"] * each[bound] for each in buckets) for bound in ("low-ns", "high-ns"))
    assert 0 < least <= device["rtt-sum-ns"] < most


def ranges(qpn):
    flow = {"dev": "rxe1", "qpn": int(qpn)}
    for table, operation, key in ("settings", "dev-set", DEV), ("qp-settings", "flow-set", flow):
        for attr in rows(table):
            low, high = bounds(attr)
            for value in {low - 1, high + 1, 2**64 - 1} - {-1}:
                refused(errno.ERANGE, f"{file_of(attr.name)} must be from {low} to {high}", operation,
                        {**key, "settings": {"profile": 2, attr.name: value}})

    good = {**DEV, "settings": {"gamma-permille": 1}}
    address = socket.inet_pton(socket.AF_INET6, "::ffff:10.0.0.1")
    for error, message, more in [
        (errno.ERANGE, "min_rate_bps must be at most line_rate_bps",
         {"settings": {"gamma-permille": 1, "min-rate-bps": 2000000, "line-rate-bps": 1000000}}),
        (errno.ERANGE, "dscp must be from 0 to 63", {"rule": [{"dscp": 1}, {"dscp": 64}]}),
        (errno.ERANGE, "prefix_len must be from 0 to 128", {"rule": [{"address": address, "prefix-len": 129}]}),
        (errno.ERANGE, "cap_bps must be from", {"rule": [{"settings": {"cap-bps": 1}}]}),
        (errno.ERANGE, "", {"rule": [{"address": address[:4], "prefix-len": 32}]}),
        (errno.EINVAL, "bits set past", {"rule": [{"address": address, "prefix-len": 120}]}),
        (errno.EINVAL, "go together", {"rule": [{"address": address}]}),
        (errno.ENOENT, "no rule", {"rule": [{"dscp": 1}], "drop-rule": [{"dscp": 2}]}),
        (errno.EINVAL, "no settings", {"rule": [{"dscp": 1}], "drop-rule": [{"dscp": 1, "settings": {"exempt": 1}}]}),
        (errno.ERANGE, "", {"reset": [2, 1]}),
        (errno.ERANGE, "", {"reset": [rows("settings")[-1].value + 1]}),
        (errno.EINVAL, "", {"link-bps": 1}),
        (errno.EINVAL, "", {"name": "x" * 64}),
        (errno.ENODEV, "unsupported", {"name": "rxe"}),
    ]:
        refused(error, message, "dev-set", {**good, **more})
    refused(errno.EINVAL, "", "dev-set", {"settings": {"enable": 0}})
    refused(errno.EINVAL, "", "flow-set", {"dev": "rxe1", "settings": {"exempt": 1}})
    refused(errno.ENOENT, "no flow", "flow-set", {**flow, "qpn": 5, "settings": {"exempt": 1}})
    refused(errno.ERANGE, "qpn must be from 0 to 0xffffff", "flow-set", {**flow, "qpn": 1 << 24})

    before = state()
    ynl.do("dev-set", {**good, "check-only": True})
    assert state() == before


def attribute(kind, payload, length=None):
    return struct.pack("HH", length or 4 + len(payload), kind) + payload + bytes(-len(payload) % 4)


def malformed():
    raw = socket.socket(socket.AF_NETLINK, socket.SOCK_RAW, 16)
    dev, settings = ynl.attr_sets["dev"], ynl.attr_sets["settings"]

    def send(payload):
        """Returns the errno."""
        raw.send(struct.pack("IHHII", 16 + len(payload), ynl.nlproto.family_id, 5, 1, 0) + payload)
        return -struct.unpack_from("i", raw.recv(1 << 18), 16)[0]

    def nest(payload):
        return attribute(NESTED | dev["settings"].value, payload)

    header = struct.pack("BBH", ynl.ops["dev-set"].req_value, 1, 0)
    name = attribute(dev["name"].value, b"rxe1\0")
    beta = settings["beta-bps"].value
    gamma = attribute(settings["gamma-permille"].value, struct.pack("Q", 123))
    whole = header + nest(gamma + attribute(beta, bytes(8))) + name
    before = state()

    # Only the name's padding may be missing.
    for length in range(len(whole) - 3):
        assert send(whole[:length]), length
    for payload in [
        header + name + nest(gamma + attribute(beta, bytes(4))),
        header + name + nest(gamma + attribute(beta, bytes(12))),
        header + name + nest(gamma + attribute(beta, bytes(60000))),
        header + name + nest(gamma + attribute(beta, bytes(8), length=200)),
        header + name + nest(gamma + attribute(200, bytes(8))),
        header + name + attribute(dev["settings"].value, gamma),
        header + attribute(dev["name"].value, b"rxe1") + nest(gamma),
        whole + bytes(100000),
        whole + attribute(200, b""),
        struct.pack("BBH", ynl.ops["dev-set"].req_value, 1, 1) + whole[4:],
    ]:
        assert send(payload), payload[:80]
    assert state() == before

    # One damaged byte may make another valid request, but never half of one.
    random.seed(1)
    for _ in range(300):
        damaged = bytearray(whole)
        damaged[random.randrange(4, len(whole))] = random.randrange(256)
        if send(damaged):
            assert state() == before, damaged
        ynl.do("dev-set", {**DEV, "replace": True})

    assert send(whole) == 0
    assert state()[0]["chosen"] == {"gamma-permille": 123, "beta-bps": 0}

    # A nest as the kernel pads it, in which the last of two values counts.
    twice = attribute(beta, struct.pack("Q", 1)) + attribute(beta, struct.pack("Q", 2))
    assert send(header + name + nest(attribute(settings["pad"].value, b"") + twice)) == 0
    assert state()[0]["chosen"] == {"gamma-permille": 123, "beta-bps": 2}


def most_rules():
    def rule(number):
        return {"address": struct.pack(">QQ", 0xFD << 56, number), "prefix-len": 128, "dscp": 63,
                "settings": {"profile": "evolved", "cap-bps": 100000 + number, "exempt": 1, "weight": 16}}

    events = listen("monitor")
    ynl.do("dev-set", {**DEV, "rule": [rule(number) for number in range(256)]})
    assert len(ynl.do("dev-get", DEV)["rule"]) == 256
    assert [len(device.get("rule", [])) for device in ynl.dump("dev-get", {})] == [0, 256, 0]
    assert [len(event["msg"]["rule"]) for event in events()] == [256]

    refused(errno.ENOSPC, "at most 256", "dev-set", {**DEV, "rule": [rule(256)]})
    first = {key: value for key, value in rule(0).items() if key != "settings"}
    ynl.do("dev-set", {**DEV, "drop-rule": [first], "rule": [rule(256), rule(1)]})
    assert [kept["settings"]["cap-bps"] for kept in state()[0]["rule"]] == list(range(100001, 100257))


def without_privilege(qpn):
    assert os.geteuid()
    flow = {"dev": "rxe1", "qpn": int(qpn)}
    assert ynl.do("flow-get", flow)["command"] == "xfer"
    refused(errno.EPERM, "", "dev-set", {**DEV, "settings": {"enable": 0}})
    refused(errno.EPERM, "", "flow-set", {**flow, "settings": {"exempt": 1}})
    refused(errno.EPERM, "", "flow-record", flow)
    listen("monitor")
    try:
        listen("samples")
    except PermissionError:
        return
    raise AssertionError("the samples are open to all")


def messages(qpn):
    """What the kernel sends is what the spec lists, and the command reads the same."""
    key = {"dev": "rxe1", "qpn": int(qpn)}
    events = listen("monitor", "samples")
    ynl.do("flow-set", {**key, "settings": {"cap-bps": 1000000}})
    flow = ynl.do("flow-get", key)
    assert set(flow) == set(ynl.ops["flow-get"]["do"]["reply"]["attributes"])

    shown = json.loads(subprocess.check_output(["powercc", "flows", "--json"]))["flows"][0]
    for name in "id", "qpn", "remote-qpn", "pid", "command", "dscp", "profile", "naks", "rewinds":
        assert shown[file_of(name)] == flow[name], name

    ynl.do("flow-record", key)
    time.sleep(0.05)
    change, first, second = events()[:3]
    assert (change["name"], change["msg"]["settings"]) == ("flow-change-ntf", {"cap-bps": 1000000})
    # Anyone may listen.
    assert not {"pid", "command"} & set(change["msg"])
    # These are the settings of the peer's law, which a QP's cap is no part of.
    line_rate_bps = ynl.do("dev-get", DEV)["settings"]["line-rate-bps"]
    assert first["msg"]["event"] == "state" and first["msg"]["settings"]["line-rate-bps"] == line_rate_bps
    assert second["msg"]["event"] == "ack" and second["msg"]["number"] == first["msg"]["number"] + 1
    assert (first["msg"]["dev-id"], first["msg"]["flow-id"]) == (flow["dev-id"], flow["id"])
    assert set(first["msg"]) <= set(ynl.msgs["sample-ntf"]["event"]["attributes"])


def paused_dump():
    """Prints a dump's QPNs. After each of its first reads, it runs a line of standard input."""
    raw = socket.socket(socket.AF_NETLINK, socket.SOCK_RAW, 16)
    payload = struct.pack("BBH", ynl.ops["flow-get"].req_value, 1, 0)
    raw.send(struct.pack("IHHII", 16 + len(payload), ynl.nlproto.family_id, 0x301, 1, 0) + payload)
    qpn = ynl.attr_sets["flow"]["qpn"].value
    while True:
        data = memoryview(raw.recv(32768))
        while data:
            length, kind = struct.unpack_from("IH", data)
            if kind != ynl.nlproto.family_id:
                assert (kind, struct.unpack_from("i", data, 16)[0]) == (3, 0)
                return
            at = 20
            while at < length:
                size, found = struct.unpack_from("HH", data, at)
                if found == qpn:
                    print(struct.unpack_from("I", data, at + 4)[0])
                    break
                at += (size + 3) & ~3
            data = data[length:]
        command = sys.stdin.readline()
        if command:
            subprocess.run(command, shell=True, check=True, stdin=subprocess.DEVNULL, stdout=sys.stderr)


globals()[sys.argv[1]](*sys.argv[2:])
