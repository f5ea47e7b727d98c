# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""make bench-sweep: adaptive beside DCQCN or no control under random loads, and its worst cases."""

import argparse
import json
import math
import random
import statistics
import sys
from collections.abc import Callable
from dataclasses import asdict, dataclass

from sim_cases import BASELINES, BOTH, BUFFERS, LIBRARY, SOFT_ROCE, network
from sim_targets import MEAN_TIME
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

# A job sends at most this much in an iteration.
JOB_BYTES_MAX = 20e6

# Of the baseline's speed; and the same beside traffic that does not yield to delay.
SPEED_MIN, CONTESTED_SPEED_MIN = 0.8, 0.5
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


@dataclass
class Scenario:
    arguments: str
    ours: str  # the further arguments for adaptive
    baseline: str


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
    if senders * qps <= 16 and dice.chance(0.25):
        words.append(f"--processes {dice.choice([2, 4, 8])}")
    if dice.chance(0.6):
        words.append(f"--size {round(dice.scale(1, 1024))}K --depth {dice.choice([1, 1, 2, 8, 32])}")
        if dice.chance(0.5):
            words.append(f"--gap {time(dice.scale(rtt / 2, duration / 8))}")
    if dice.chance(0.6):
        words.append(f"--stagger {time(dice.scale(rtt, duration / 5))}")
    return words


def draw_others(dice: Dice, soft: bool, lossy: bool, rtt: float) -> list[str]:
    """The traffic that is not ours."""
    if soft:
        if lossy and dice.chance(0.2):
            return ["--tcp-from 0", *(["--tcp-back"] if dice.chance(0.5) else [])]
    elif dice.chance(0.15):
        return [f"--unpaced {dice.choice([1, 2, 4, 8])}"]
    elif dice.chance(0.2):
        return [f"--delay {time(dice.scale(1e-6, 10e-6))} "
                f"--delay-period {time(max(dice.scale(5, 100) * rtt, 20e-6))}"]
    return []


def draw_on_nic(dice: Dice, words: list[str]) -> Scenario:
    back_end = dice.choice(list(BOTH))
    ours = BOTH[back_end]
    if back_end in LIBRARY and dice.chance(0.25):
        words.append("--read")
    if back_end in LIBRARY and any("--size" in word for word in words) and dice.chance(0.2):
        ours += " --uncut"
    return Scenario(" ".join(words), ours, "DCQCN")


def draw_job(dice: Dice) -> Scenario:
    pattern = dice.choice(["ring", "all-to-all", "storage"])
    hosts, processes = round(dice.scale(2, 32)), dice.choice([1, 1, 1, 2, 4])
    messages = processes * (hosts - 1) * {"ring": 2 * hosts, "all-to-all": hosts}.get(pattern, 1)
    kilobytes = math.ceil(dice.scale(1, JOB_BYTES_MAX / 1024 / messages))
    words = [f"job {network(dice.choice(list(BUFFERS)))} --pattern {pattern} --hosts {hosts} "
             f"--processes {processes} --size {kilobytes}K --compute {time(dice.scale(1e-5, 1))} "
             "--ack-every 8"]
    words += [flag for flag in ("--all-racks", "--lossy") if dice.chance(0.3)]
    return draw_on_nic(dice, words)


def draw_link(dice: Dice, soft: bool) -> Scenario:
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

    words += draw_traffic(dice, rtt, duration) + draw_others(dice, soft, lossy, rtt)
    if soft:
        return Scenario(" ".join([*words, "--unacked 128"]), dice.choice(list(SOFT_ROCE.values())),
                        "none")
    return draw_on_nic(dice, [*words, "--ecn"])


def draw(seed: int) -> Scenario:
    dice = Dice(seed)
    scenario = draw_job(dice) if dice.chance(0.2) else draw_link(dice, soft=dice.chance(0.5))
    scenario.arguments += f" --seed {seed}"
    return scenario


def speed_of(result: Result) -> float:
    return float(result["goodput_bps"]) if "goodput_bps" in result else 1 / MEAN_TIME.read(result)


@dataclass
class Case:
    arguments: str
    ours: Result
    baseline: Result  # with its best setting

    def figure(self, name: str) -> float:
        return float(self.ours[name])

    def speed(self) -> float:
        return speed_of(self.ours) / max(speed_of(self.baseline), sys.float_info.epsilon)

    def is_contested(self) -> bool:
        return bool(self.ours.get("unpaced") or self.ours.get("tcp_utilization"))

    def is_harmed(self) -> bool:
        return self.speed() < (CONTESTED_SPEED_MIN if self.is_contested() else SPEED_MIN)

    def owns_the_link(self) -> bool:
        """Whether it is a link on which adaptive paces all the traffic."""
        return "goodput_bps" in self.ours and not (self.is_contested() or self.ours["uncut"])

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
        return self.owns_the_link() and not (ours["size_bytes"] or ours["loss"]) and (
            not ours["unacked_packets"] or self.baseline["utilization"] > 0.9
            or self.baseline["overflowed"] > 0)


def run_case(seed: int) -> Case:
    scenario = draw(seed)
    arguments = f"{scenario.arguments} {scenario.ours}"
    baselines = [run(f"{scenario.arguments} {options}")[0]
                 for options in BASELINES[scenario.baseline].values()]
    return Case(arguments, run(arguments)[0], max(baselines, key=speed_of))


@dataclass
class Measure:
    title: str
    value: Callable[[Case], float]
    form: str
    high_is_bad: bool
    applies: Callable[[Case], bool] = Case.owns_the_link


MEASURES = [
    Measure("No harm: the speed over the baseline's", Case.speed, ".0%", False,
            lambda case: not case.is_contested()),
    Measure("The same beside TCP or unpaced hosts", Case.speed, ".0%", False, Case.is_contested),
    Measure("Loss: packets that overflowed the buffer",
            lambda case: case.figure("overflowed") / max(case.figure("sent"), 1), ".1%", True,
            lambda case: case.owns_the_link() and case.ours["lossy"]),
    Measure("Use of the link, by endless messages with no random loss",
            lambda case: case.figure("utilization"), ".0%", False, Case.wants_the_link),
    Measure("Fairness: Jain's index by QP", lambda case: case.figure("jain"), ".2f", False,
            lambda case: case.owns_the_link()
            and math.prod(map(case.figure, ("senders", "processes", "qps"))) > 1),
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
        cases = list(pool.map(run_case, options.seeds))
    finally:
        pool.shutdown(cancel_futures=True)
    if options.json:
        json.dump([asdict(case) | {"speed": case.speed()} for case in cases], sys.stdout)
        return

    for measure in MEASURES:
        print_worst(measure, cases, options.worst)
    harmed = sum(case.is_harmed() for case in cases)
    growing = sum(case.owns_the_link() and case.growth() > 1 for case in cases)
    print(f"\nOf {len(cases)} scenarios, {harmed} are too slow, and {growing} have a growing queue: "
          + verdict({"no harm": not harmed, "no growing queue": not growing}))


if __name__ == "__main__":
    main()
