# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""What a simulated case is, what is measured in it, and how a figure is held to its target."""

import math
import statistics
from collections.abc import Callable
from dataclasses import dataclass

from simulator import Result

# For the search: a miss costs MISS_COST and its logarithm, up to MISS_MAX, so that one collapse does
# not outweigh all else. A figure that is within about MARGIN of its bound costs a part of that.
MISS_COST, MISS_MAX, MARGIN = 0.1, 2, 0.02
REQUIRED_WEIGHT = 3


@dataclass(frozen=True)
class Measure:
    name: str
    read: Callable[[Result], float]
    high_is_good: bool = False
    # Both sides of a ratio get this much more, for a count that may be 0.
    offset: float = 0
    # The best that any control could do, where a target might ask for more.
    limit: Callable[[Result], float] = lambda result: 0

    def of(self, result: Result) -> float:
        """Rounded, so that a stored figure is the same as a fresh one."""
        return float(f"{self.read(result):.5g}")


@dataclass(frozen=True)
class Target:
    """A bound on the ratio to the best of some baselines, or with none on the figure itself."""
    measure: Measure
    bound: float
    baselines: tuple[str, ...] = ()

    def __str__(self) -> str:
        return (f"{'>=' if self.measure.high_is_good else '<='} {self.bound:.3g}"
                + (f" x {' or '.join(self.baselines)}" if self.baselines else ""))


@dataclass(frozen=True)
class Case:
    group: str
    name: str
    arguments: str
    targets: tuple[Target, ...]
    back_ends: dict[str, str]  # the further arguments of each
    required: bool = False
    slow: bool = False


@dataclass(frozen=True)
class Figure:
    case: Case
    back_end: str
    target: Target
    value: float
    limit: float
    baseline: str = ""
    reference: float = 1

    @property
    def ratio(self) -> float:
        offset = self.target.measure.offset
        return (self.value + offset) / (self.reference + offset)

    @property
    def excess(self) -> float:
        """The logarithm of the factor by which it misses; not above 0 if it meets the target."""
        excess = math.log(max(self.ratio, 1e-9) / self.target.bound)
        return -excess if self.target.measure.high_is_good else excess

    @property
    def missed(self) -> bool:
        return self.excess > 0

    @property
    def out_of_reach(self) -> bool:
        return self.limit > self.target.bound * self.reference

    @property
    def cost(self) -> float:
        cost = (MISS_COST + min(self.excess, MISS_MAX) if self.missed
                else MISS_COST * math.exp(self.excess / MARGIN) / 2)
        return cost * (REQUIRED_WEIGHT if self.case.required else 1)


def times_us(result: Result) -> list[float]:
    """Of an incast's rounds or a job's iterations. One that did not end took for ever."""
    times = result.get("round_times_ns", result.get("iteration_times_ns"))
    count = result.get("rounds", result.get("iterations"))
    return [time / 1000 for time in times] + [math.inf] * (count - len(times))


def wire_time_us(result: Result) -> float:
    """For which one round of an incast keeps the receiver's link busy."""
    payload = result["flows"] * result["size_bytes"]
    bits = 8 * payload * (1 + result["header_bytes"] / result["payload_bytes"])
    return float(bits / result["rate_bps"] * 1e6)


def share_error(result: Result) -> float:
    """By how much the share of any weight differs from its due, as a part of that."""
    groups = result["weights"]
    total = sum(group["weight"] * group["flows"] for group in groups)
    return float(max(abs(group["share"] * total / (group["weight"] * group["flows"]) - 1)
                     for group in groups))


def field(name: str, unit: float = 1) -> Callable[[Result], float]:
    return lambda result: float(result[name]) / unit


def fair_share(result: Result) -> float:
    return float(result["paced_share"] * (1 + result["unpaced"] / result["flows"]))


def slowdown(figure: str, index: int) -> Measure:
    sizes = ["under 10 KB", "10 to 100 KB", "100 KB to 1 MB", "over 1 MB"][index]
    return Measure(f"{figure}, {sizes}",
                   lambda result: float(result["classes"][index][f"{figure}_slowdown"]))


FIRST_TIME = Measure("first round, us", lambda result: times_us(result)[0])
LATER_TIME = Measure("later rounds, us", lambda result: max(times_us(result)[1:]))
MEAN_TIME = Measure("mean round, us", lambda result: statistics.fmean(times_us(result)))
INCAST_TIME = Measure(MEAN_TIME.name, MEAN_TIME.read, limit=wire_time_us)
LATENCY = Measure("small p99, us", lambda result: float(result["p99_latency_ns"] or math.inf) / 1000)
PAUSES = Measure("pauses", field("pauses"), offset=1)
QUEUE = Measure("queue, KB", field("mean_queue_bytes", 1000))
DROPPED = Measure("dropped, %", lambda result: float(100 * result["overflowed"] / result["sent"]))
SHARE_ERROR = Measure("error of a share", share_error)
USE = Measure("use of the link", field("utilization"), high_is_good=True)
JAIN = Measure("Jain's index", field("jain"), high_is_good=True)
PHASE_JAIN = Measure(JAIN.name, lambda result: min(map(JAIN.read, result["phases"])),
                     high_is_good=True)
GOODPUT = Measure("goodput, Mbit/s", field("goodput_bps", 1e6), high_is_good=True)
FAIR_SHARE = Measure("part of a fair share", fair_share, high_is_good=True)
