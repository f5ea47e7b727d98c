# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""make bench-sweep: adaptive beside no control on random links, and its worst cases."""

import argparse
import json
import math
import random
import statistics
import sys
from collections.abc import Callable
from dataclasses import asdict, dataclass

from simulator import PROGRAM, Result, pool, run, verdict

# The law is tuned on other seeds than those that are reported.
REPORTED_SEEDS = range(2001, 2401)
TUNING_SEEDS = range(100_001, 100_401)

PACKET_BYTES = 1090
# A run has time for this many packets, or for RTTS_MIN if that is longer.
RUN_PACKETS = 30_000
RTTS_MIN = 400
DURATION_MAX_S = 10
PATH_PACKETS_MAX = 200
# With random loss it outlasts many timeouts, or the luck of a few would decide its result.
TIMEOUTS_MIN = 64
USUAL_TIMEOUT_S = 0.067

GOODPUT_MIN = 0.8
# A queue grows if its last quarter is this many times its second, and longer by more than the
# path holds and GROWTH_PACKETS.
GROWTH_FACTOR = 1.5
GROWTH_PACKETS = 16


class Dice(random.Random):
    def scale(self, low: float, high: float) -> float:
        """Each order of magnitude is as likely as any other."""
        return math.exp(self.uniform(math.log(low), math.log(high)))

    def chance(self, share: float) -> bool:
        return self.random() < share


def time(seconds: float) -> str:
    return f"{round(seconds * 1e6)}us" if seconds >= 1e-4 else f"{round(seconds * 1e9)}ns"


def draw_path(dice: Dice, soft: bool) -> tuple[int, float]:
    """Returns Mbit/s and the RTT, of a path that holds few enough packets for a short run."""
    while True:
        mbps = round(dice.scale(10, 500) if soft else dice.scale(1_000, 400_000))
        rtt = dice.scale(1e-3, 25e-3) if soft else dice.scale(2e-6, 200e-6)
        if 2 <= mbps * 1e6 * rtt / 8 / PACKET_BYTES <= PATH_PACKETS_MAX:
            return mbps, rtt


def draw_traffic(dice: Dice, rtt: float, duration: float) -> list[str]:
    senders = dice.choice([1, 1, 1, 2, 3, 4, 8, 16, 32, 64])
    qps = dice.choice([count for count in (1, 1, 1, 2, 4, 16, 64) if count * senders <= 128])
    words = [f"--senders {senders} --qps {qps}"]
    if dice.chance(0.6):
        words.append(f"--size {round(dice.scale(1, 1024))}K --depth {dice.choice([1, 1, 2, 8, 32])}")
        if dice.chance(0.5):
            words.append(f"--gap {time(dice.scale(rtt / 2, duration / 8))}")
    if dice.chance(0.6):
        words.append(f"--stagger {time(dice.scale(rtt, duration / 5))}")
    return words


def draw(seed: int) -> str:
    """Returns the arguments of the seed's scenario."""
    dice = Dice(seed)
    soft = dice.chance(0.5)
    mbps, rtt = draw_path(dice, soft)
    packet_time = PACKET_BYTES * 8 / (mbps * 1e6)
    duration = min(max(RUN_PACKETS * packet_time, RTTS_MIN * rtt), DURATION_MAX_S)
    host_mbps = min(mbps * dice.choice([1, 2, 10, 100] if soft else [1, 1, 1, 4]), 400_000)
    words = [f"link --rate {mbps}M --host-rate {host_mbps}M --rtt {time(rtt)}"]

    lossy, loses = dice.chance(0.6), dice.chance(0.25)
    timeout = USUAL_TIMEOUT_S if soft else max(32 * rtt, 100e-6)
    if lossy:
        packets = max(dice.scale(0.5, 8) * rtt / packet_time, 16)
        words.append(f"--lossy --buffer {math.ceil(packets * PACKET_BYTES / 1024)}K")
    if loses:
        words.append(f"--loss {dice.scale(0.01, 2):.2g}%")
        duration = max(duration, TIMEOUTS_MIN * timeout)
    if not soft and (lossy or loses):
        words.append(f"--timeout {time(timeout)}")
    words.append(f"--duration {time(duration)}")
    if dice.chance(0.5):
        words.append(f"--jitter {time(dice.scale(0.05, 2) * rtt)}")
        if dice.chance(0.5):
            words.append("--batched")

    words += draw_traffic(dice, rtt, duration)
    words.append(f"--seed {seed} --cc adaptive,none")
    if soft:
        words.append("--unacked 128 rtt_floor=1ms")
    return " ".join(words)


@dataclass
class Case:
    arguments: str
    ours: Result
    none: Result

    def figure(self, name: str) -> float:
        return float(self.ours[name])

    def goodput(self) -> float:
        return float(self.ours["goodput_bps"] / max(self.none["goodput_bps"], 1))

    def path_bytes(self) -> float:
        return float(self.ours["rate_bps"] * self.ours["base_rtt_ns"] / 8e9)

    def growth(self) -> float:
        """Above 1 if the queue grows."""
        early = self.ours["early_queue_bytes"]
        allowed = max(GROWTH_FACTOR * early,
                      early + max(self.path_bytes(), GROWTH_PACKETS * PACKET_BYTES))
        return float(self.ours["late_queue_bytes"] / allowed)

    def wants_the_link(self) -> bool:
        """Whether only the control keeps its QPs from filling the link."""
        ours = self.ours
        return not (ours["size_bytes"] or ours["loss"]) and (
            not ours["unacked_packets"] or self.none["utilization"] > 0.9
            or self.none["overflowed"] > 0)


@dataclass
class Measure:
    title: str
    value: Callable[[Case], float]
    form: str
    high_is_bad: bool
    applies: Callable[[Case], bool] = lambda case: True


MEASURES = [
    Measure("No harm: goodput over no control's", Case.goodput, ".0%", False),
    Measure("Loss: packets that overflowed the buffer",
            lambda case: case.figure("overflowed") / max(case.figure("sent"), 1), ".1%", True,
            lambda case: bool(case.ours["lossy"])),
    Measure("Use of the link, by endless messages with no random loss",
            lambda case: case.figure("utilization"), ".0%", False, Case.wants_the_link),
    Measure("Fairness: Jain's index by QP", lambda case: case.figure("jain"), ".2f", False,
            lambda case: case.figure("senders") * case.figure("qps") > 1),
    Measure("Queue: the mean, in base RTTs",
            lambda case: case.figure("mean_queue_bytes") / case.path_bytes(), ".1f", True),
    Measure("Growth of the queue: above 1, it grows", Case.growth, ".2f", True),
]


def print_worst(measure: Measure, cases: list[Case], count: int) -> None:
    cases = sorted(filter(measure.applies, cases), key=measure.value, reverse=measure.high_is_bad)
    if not cases:
        return
    median = statistics.median(map(measure.value, cases))
    print(f"\n{measure.title}. The median of {len(cases)} is {median:{measure.form}}.")
    for case in cases[:count]:
        print(f"{measure.value(case):6{measure.form}}  {PROGRAM} {case.arguments}")


def seed_range(text: str) -> range:
    first, _, last = text.partition("-")
    seeds = range(int(first), int(last or first) + 1)
    if not seeds:
        raise ValueError
    return seeds


def main() -> None:
    parser = argparse.ArgumentParser(prog="make bench-sweep BENCH_SWEEP=", description=__doc__)
    parser.add_argument("--seeds", type=seed_range, default=REPORTED_SEEDS, metavar="FIRST-LAST",
                        help=f"one scenario each ({REPORTED_SEEDS[0]}-{REPORTED_SEEDS[-1]})")
    parser.add_argument("--tuning", dest="seeds", action="store_const", const=TUNING_SEEDS,
                        help=f"the seeds for tuning the law ({TUNING_SEEDS[0]}-{TUNING_SEEDS[-1]})")
    parser.add_argument("--worst", type=int, default=10, metavar="N", help="cases to list (10)")
    parser.add_argument("--json", action="store_true", help="print every case's results instead")
    options = parser.parse_args()

    try:
        cases = list(pool.map(lambda arguments: Case(arguments, *run(arguments)),
                              map(draw, options.seeds)))
    finally:
        pool.shutdown(cancel_futures=True)
    if options.json:
        json.dump([asdict(case) | {"goodput": case.goodput(), "growth": case.growth()}
                   for case in cases], sys.stdout)
        return

    for measure in MEASURES:
        print_worst(measure, cases, options.worst)
    harmed = sum(case.goodput() < GOODPUT_MIN for case in cases)
    growing = sum(case.growth() > 1 for case in cases)
    print(f"\nOf {len(cases)} scenarios, {harmed} are under {GOODPUT_MIN:.0%} of no control's goodput, "
          f"and {growing} have a growing queue: "
          + verdict({"no harm": not harmed, "no growing queue": not growing}))


if __name__ == "__main__":
    main()
