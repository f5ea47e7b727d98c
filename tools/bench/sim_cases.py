# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""The simulated cases and their targets.

Each kind of case has two lists of sizes. The law is tuned on the first, which make check guards. The
manual reports the second, with another seed.
"""

from collections.abc import Iterator
from dataclasses import replace
from typing import TypeVar

from sim_targets import (DROPPED, FAIR_SHARE, FIRST_TIME, GOODPUT, INCAST_TIME, JAIN, LATENCY,
                         LATER_TIME, MEAN_TIME, PAUSES, PHASE_JAIN, QUEUE, SHARE_ERROR, USE, Case,
                         Target, slowdown)

TUNED_SEED, REPORTED_SEED = 1, 2001

# A case takes the best of each baseline's settings.
BASELINES = {
    "DCQCN": {name: f"--cc dcqcn --dcqcn {name}" for name in ("paper", "nvidia", "scaled", "shallow")},
    "NSCC": {"": "--cc nscc"},
    "none": {"": "--cc none"},
}
DCQCN, NSCC, BETTER, NONE = ("DCQCN",), ("NSCC",), ("DCQCN", "NSCC"), ("none",)

LIBRARY = {"library": "--pacer segments --nic dcqcn --noise 2us"}
BOTH = LIBRARY | {"module": "--pacer packets"}
SOFT_ROCE = {"library": "--pacer segments --ack-every 64 rtt_floor=1ms",
             "module": "--pacer packets rtt_floor=1ms"}

# A switch's buffer, by its ports' Gbit/s.
BUFFERS = {25: "4M", 50: "8M", 100: "16M", 200: "24M", 400: "32M"}

Sizes = TypeVar("Sizes")


def pick(reported: bool, tuned_sizes: Sizes, reported_sizes: Sizes) -> Sizes:
    return reported_sizes if reported else tuned_sizes


def network(gbps: int) -> str:
    return f"--rate {gbps}G --buffer {BUFFERS[gbps]}"


def back_ends(options: str) -> dict[str, str]:
    """The simulator has READs only for the library."""
    return LIBRARY if "--read" in options else BOTH


def titled(name: str, options: str) -> str:
    return f"{name}, {options.replace('--', '')}" if options else name


def no_congestion(reported: bool) -> Iterator[Case]:
    """All merge their ACKs alike, since in a job these take a part of a busy link."""
    targets = (Target(FIRST_TIME, 1.4, DCQCN), Target(LATER_TIME, 1.05, DCQCN))
    for gbps, size, pause in pick(
            reported,
            [(25, "4K", "5ms"), (100, "64K", "1s"), (400, "1M", "5ms"), (25, "4M", "200us"),
             (400, "32M", "50ms")],
            [(400, "4K", "2s"), (50, "48K", "100us"), (25, "300K", "20ms"), (200, "3M", "500ms"),
             (100, "64M", "1ms")]):
        yield Case("no congestion", f"lone {size} after {pause}, {gbps}G",
                   f"incast {network(gbps)} --senders 1 --size {size} --rounds 3 --gap {pause} "
                   "--ack-every 64", targets, BOTH, required=True)
    for pattern, gbps, hosts, size, options in pick(
            reported,
            [("ring", 25, 8, "16K", ""), ("ring", 100, 4, "1M", ""), ("ring", 400, 8, "256K", ""),
             ("ring", 100, 8, "128K", "--all-racks"), ("ring", 100, 4, "256K", "--read"),
             ("all-to-all", 25, 8, "64K", ""), ("all-to-all", 100, 16, "8K", ""),
             ("all-to-all", 400, 12, "256K", "")],
            [("ring", 50, 12, "4K", ""), ("ring", 25, 6, "600K", ""), ("ring", 400, 5, "6M", ""),
             ("ring", 200, 7, "400K", "--all-racks"), ("ring", 200, 6, "96K", "--read"),
             ("ring", 100, 6, "200K", "--processes 2"), ("all-to-all", 25, 20, "4K", ""),
             ("all-to-all", 100, 6, "2M", ""), ("all-to-all", 400, 24, "96K", "")]):
        yield Case("no congestion", titled(f"{pattern} of {hosts} x {size}, {gbps}G", options),
                   f"job {network(gbps)} --pattern {pattern} --hosts {hosts} --size {size} "
                   f"--ack-every 64 {options}", targets, back_ends(options), required=True)


def web_search(reported: bool) -> Iterator[Case]:
    targets = (*(Target(slowdown("median", index), 1.1, DCQCN) for index in range(4)),
               *(Target(slowdown("p99", index), 0.5, DCQCN) for index in range(2)),
               *(Target(slowdown("p99", index), 1, NSCC) for index in range(4)))
    for gbps, duration in pick(reported, [(25, "16ms"), (100, "5ms")],
                               [(25, "24ms"), (100, "6ms"), (400, "1500us")]):
        yield Case("web search", f"60% of {gbps}G",
                   f"workload {network(gbps)} --cdf tools/sim/websearch.cdf --load 60% "
                   f"--duration {duration}", targets, BOTH, required=True, slow=True)


def repeated_incasts(reported: bool) -> Iterator[Case]:
    """A lossy switch has a quarter of the buffer, which each of these bursts can overflow."""
    rounds = "--rounds 3 --gap 5ms --stagger 5us"
    for gbps, senders, size in pick(
            reported, [(25, 7, "1M"), (100, 32, "1M"), (400, 64, "512K"), (25, 255, "64K")],
            [(400, 7, "6M"), (50, 20, "700K"), (25, 48, "300K"), (200, 100, "400K"),
             (100, 255, "128K")]):
        yield Case("lossy incasts", f"{senders} x {size}, {gbps}G",
                   f"incast --rate {gbps}G --lossy --buffer {int(BUFFERS[gbps][:-1]) // 4}M "
                   f"--senders {senders} --size {size} {rounds}",
                   (Target(INCAST_TIME, 1 / 3, DCQCN),), BOTH, required=True)
    for gbps, senders, size, options in pick(
            reported,
            [(400, 7, "256K", ""), (100, 7, "4M", ""), (100, 64, "256K", ""), (25, 255, "64K", ""),
             (100, 8, "512K", "--processes 4"), (100, 16, "1M", "--read")],
            [(25, 7, "2M", ""), (400, 20, "1500K", ""), (50, 48, "300K", ""), (200, 100, "400K", ""),
             (100, 255, "128K", ""), (200, 6, "700K", "--processes 8"), (50, 24, "600K", "--read")]):
        yield Case("lossless incasts", titled(f"{senders} x {size}, {gbps}G", options),
                   f"incast {network(gbps)} --senders {senders} --size {size} {rounds} {options}",
                   (Target(INCAST_TIME, 1.1, BETTER), Target(PAUSES, 1, DCQCN)), back_ends(options))


def storage(reported: bool) -> Iterator[Case]:
    for gbps, hosts, size, options in pick(
            reported, [(25, 9, "1M", ""), (100, 17, "1M", "--read")],
            [(200, 13, "3M", ""), (50, 25, "512K", "--read")]):
        yield Case("storage", titled(f"{hosts - 1} x {size}, {gbps}G", options),
                   f"job {network(gbps)} --pattern storage --hosts {hosts} --size {size} {options}",
                   (Target(MEAN_TIME, 1.1, BETTER), Target(LATENCY, 0.5, DCQCN)), back_ends(options))


def endless(gbps: int, senders: int) -> str:
    """The first flow's host is one of the senders."""
    time = f"{20 if gbps < 100 else 8 if gbps < 400 else 4}ms"
    return (f"incast {network(gbps)} --senders {senders - 1} --stagger 100us --settle {time} "
            f"--duration {time}")


def sharing(reported: bool) -> Iterator[Case]:
    for gbps, senders in pick(reported, [(25, 16), (400, 16), (25, 64), (100, 64)],
                              [(50, 16), (200, 16), (50, 64), (400, 64)]):
        yield Case("endless incasts", f"{senders} at {gbps}G", endless(gbps, senders),
                   (Target(USE, 0.97), Target(JAIN, 0.9), Target(QUEUE, 1, NSCC)), BOTH)
    for gbps, senders in pick(reported, [(25, 2), (100, 4)], [(50, 8), (400, 3)]):
        yield Case("beside DCQCN", f"{senders} and {senders}, {gbps}G",
                   f"{endless(gbps, senders)} --unpaced {senders}", (Target(FAIR_SHARE, 0.5),), BOTH)
    for gbps, senders, delay in pick(reported, [(100, 1, 2), (100, 1, 10), (25, 4, 5)],
                                     [(400, 1, 4), (25, 1, 10), (200, 3, 8)]):
        yield Case("foreign delay", f"{senders} under {delay} us, {gbps}G",
                   f"link {network(gbps)} --ecn --rtt 4us --senders {senders} --delay {delay}us "
                   "--settle 2ms --duration 4ms", (Target(USE, 0.9),), BOTH)
    for gbps, senders in pick(reported, [(25, 3), (100, 6)], [(50, 9), (400, 3)]):
        yield Case("weights", f"1, 2 and 4 among {senders}, {gbps}G",
                   f"{endless(gbps, senders)} --weights 1,2,4", (Target(SHARE_ERROR, 0.25),), BOTH)


def other_paths(reported: bool) -> Iterator[Case]:
    gbps = pick(reported, 25, 50)
    for senders in pick(reported, [10, 64], [12, 48]):
        yield Case("through a driver", f"{senders} at {gbps}G", endless(gbps, senders),
                   (Target(USE, 0.9), Target(JAIN, 0.85)), {"module": "--pacer rates"})
    yield Case("unequal RTTs", f"5 to 29 us, {gbps}G", f"fairness {network(gbps)} --duration 4ms",
               (Target(PHASE_JAIN, 0.9),), BOTH)
    yield Case("a link fails", f"40 x 500K, {gbps}G",
               f"incast {network(gbps)} --senders 40 --size 500K --fail-at 3500us",
               (Target(INCAST_TIME, 1.1, DCQCN),), BOTH)


def soft_roce(reported: bool) -> Iterator[Case]:
    """The VM's cases. Its netdevs report 10 Gbit/s, and its scheduling adds some jitter."""
    mbps, rtt_us = pick(reported, (50, 2000), (40, 2600))
    link = (f"link --rate {mbps}M --host-rate 10G --rtt {rtt_us}us --lossy --buffer 63K "
            "--unacked 128 --timeout 67ms --jitter 300us --size 64K --depth 8 --duration 3s")
    for name, options in [("10 QPs", "--qps 10"), ("64 QPs", "--qps 64"),
                          ("8 hosts", "--senders 8 --qps 8"),
                          ("8 processes", "--processes 8 --qps 8")]:
        yield Case("Soft-RoCE incasts", name, f"{link} --stagger 4ms {options}",
                   (Target(USE, 0.95), Target(DROPPED, 1), Target(JAIN, 0.9)), SOFT_ROCE,
                   required=True)
    yield Case("Soft-RoCE incasts", "8 hosts, reused",
               f"{link} --stagger 4ms --senders 8 --qps 2 --depth 2 --gap 2s --duration 8s",
               (Target(DROPPED, 1),), SOFT_ROCE, required=True)
    for name, options in [("64 hosts", "--senders 64 --stagger 4ms --settle 1s"),
                          ("late hosts", "--senders 10 --stagger 800ms --settle 1s"),
                          ("after TCP", "--senders 10 --tcp-from 500ms --tcp-until 3s --settle 4s"),
                          ("256 hosts", "--senders 256 --rate 100M --rtt 5ms --buffer 213K "
                           "--stagger 128ms --settle 4s")]:
        yield Case("Soft-RoCE, other incasts", name, f"{link} {options}",
                   (Target(USE, 0.95), Target(JAIN, 0.9)), SOFT_ROCE)

    deep = f"{link} --buffer 1M"
    yield Case("Soft-RoCE, longer route", "tenfold",
               f"{deep} --rate 30M --qps 4 --size 16K --timeout 270ms --new-rtt {10 * rtt_us}us "
               "--new-rtt-at 1s --settle 1s --duration 700ms",
               (Target(GOODPUT, 0.85, NONE),), SOFT_ROCE, required=True)
    for group, bound, name, options in [
            ("free path", 0.92, "one QP", deep),
            ("free path", 0.92, "128K after pauses",
             f"{deep} --rate 200M --size 128K --depth 1 --gap 50ms"),
            ("jitter", 0.9, "4 ms", f"{deep} --jitter 4ms"),
            ("jitter", 0.9, "batches", f"{deep} --jitter 4ms --batched"),
            ("jitter", 0.9, "stalls", f"{deep} --jitter 5ms --stalls 15%"),
            ("jitter", 0.9, "8 ms", f"{deep} --rtt {rtt_us // 2}us --jitter 8ms"),
            ("jitter", 0.85, "long stalls", f"{deep} --rate 200M --jitter 30ms --stalls 20%"),
            ("random loss", 0.85, "1%", f"{deep} --qps 2 --loss 1% --duration 10s"),
            ("random loss", 0.85, "short messages",
             f"{deep} --size 19K --depth 1 --loss 1.4% --duration 10s"),
            ("long path", 0.5, "32 new QPs",
             f"{deep} --rate 200M --buffer 8M --rtt {20 * rtt_us}us --timeout 270ms --qps 32 "
             "--size 32K --depth 4 --duration 600ms"),
            ("beside TCP", 0.5, "on the ACKs' path",
             f"{link} --qps 4 --size 16K --depth 2 --tcp-from 500ms --tcp-back --settle 1s"),
            ("beside TCP", 0.5, "at the bottleneck", f"{link} --tcp-from 500ms --settle 1s")]:
        yield Case(f"Soft-RoCE, {group}", name, options, (Target(GOODPUT, bound, NONE),), SOFT_ROCE)


def all_cases(reported: bool) -> list[Case]:
    seed = pick(reported, TUNED_SEED, REPORTED_SEED)
    return [replace(case, arguments=" ".join([*case.arguments.split(), f"--seed {seed}"]))
            for kind in (no_congestion, web_search, repeated_incasts, storage, sharing, other_paths,
                         soft_roce)
            for case in kind(reported)]
