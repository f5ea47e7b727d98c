# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""make search: looks for the constants of adaptive that miss the simulated targets least."""

import argparse
import random
import time
from dataclasses import dataclass

from sim_cases import all_cases
from sim_runs import Baselines, Constants, add_choices, chosen, measure_cases, pattern
from sim_tables import details, total
from sim_targets import Case, Figure
from simulator import pool, run

# A step moves a constant by this factor at first. After a pass with no gain it takes the root.
FIRST_FACTOR, LAST_FACTOR = 1.6, 1.05
# A smaller gain is more likely luck than a better law.
GAIN_MIN = 0.05
# A candidate that loses more than this in the quick cases is not tried on the slow ones.
QUICK_LOSS_MAX = 0.3


@dataclass(frozen=True)
class Range:
    value: int
    lowest: int
    highest: int

    def moved(self, value: int, factor: float) -> int:
        """A step is never so small that a constant could not leave 0."""
        step = max(abs(value * (factor - 1)), (self.highest - self.lowest) / 50 if not value else 1)
        rounded = round(float(f"{value + (step if factor > 1 else -step):.3g}"))
        return min(max(rounded, self.lowest), self.highest)


def score(figures: list[Figure]) -> float:
    return sum(figure.cost for figure in figures)


class Search:
    """Coordinate descent: one constant at a time, for as long as a step gains."""

    def __init__(self, cases: list[Case], ranges: dict[str, Range], start: Constants) -> None:
        self.quick = [case for case in cases if not case.slow]
        self.slow = [case for case in cases if case.slow]
        self.ranges = ranges
        self.baselines = Baselines(stored=True)
        self.constants = start
        self.figures = self.measure(self.quick + self.slow, {})
        print(f"{score(self.figures):8.3f}  at the start", flush=True)

    def measure(self, cases: list[Case], change: Constants) -> list[Figure]:
        return measure_cases(cases, self.baselines, self.constants | change)

    def step(self, name: str, factor: float) -> bool:
        """Returns whether it has gained."""
        value = self.constants.get(name, self.ranges[name].value)
        change = {name: self.ranges[name].moved(value, factor)}
        if change[name] == value:
            return False
        figures = self.measure(self.quick, change)
        if score(figures) > score(self.figures[:len(figures)]) + QUICK_LOSS_MAX:
            return False
        figures += self.measure(self.slow, change)
        if score(figures) > score(self.figures) - GAIN_MIN:
            return False
        self.constants, self.figures = self.constants | change, figures
        print(f"{score(figures):8.3f}  {name}={change[name]}", flush=True)
        return True

    def descend(self, dice: random.Random, deadline: float) -> None:
        factor = FIRST_FACTOR
        while factor >= LAST_FACTOR:
            before = self.constants
            for name in dice.sample(list(self.ranges), len(self.ranges)):
                for direction in dice.sample([factor, 1 / factor], 2):
                    unmoved = self.constants
                    while time.monotonic() < deadline and self.step(name, direction):
                        pass
                    if self.constants != unmoved:
                        break
            if self.constants == before:
                factor **= 0.5

    def print_earnings(self) -> None:
        """A term earns nothing if the end of its range that turns it off costs nothing."""
        print("\nThe change in the score and in the misses, at each end of a constant's range")
        for name, limits in self.ranges.items():
            line = f"{name:26}"
            for end in (limits.lowest, limits.highest):
                figures = self.measure(self.quick + self.slow, {name: end})
                misses = sum(new.missed - old.missed for new, old in zip(figures, self.figures))
                line += f"{end:12}:{score(figures) - score(self.figures):+8.2f}{misses:+5}"
            print(line, flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(prog="make search SEARCH=", description=__doc__)
    add_choices(parser)
    parser.add_argument("--vary", type=pattern, default="", metavar="REGEX",
                        help="picks the constants to change (all)")
    parser.add_argument("--seconds", type=float, default=1800, help="try no step after this (1800)")
    parser.add_argument("--seed", type=int, default=1, help="for the order of the steps (1)")
    parser.add_argument("--earnings", action="store_true",
                        help="afterwards, set each constant to the ends of its range")
    options = parser.parse_args()

    ranges = {name: Range(**limits) for name, limits in run("constants")[0].items()
              if options.vary.search(name)}
    if not ranges:
        parser.error(f"no constant matches '{options.vary.pattern}'")
    deadline = time.monotonic() + options.seconds
    try:
        search = Search(chosen(all_cases(reported=False), parser, options), ranges,
                        dict(options.constants))
        search.descend(random.Random(options.seed), deadline)
        print(f"\n{details([figure for figure in search.figures if figure.missed])}")
        print(f"\n{total(search.figures)}\nThe best constants:",
              *(f"{name}={value}" for name, value in search.constants.items()), flush=True)
        if options.earnings:
            search.print_earnings()
    finally:
        pool.shutdown(cancel_futures=True)


if __name__ == "__main__":
    main()
