# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""make bench: incasts with no module and with each profile, side by side; latency; costs."""

import argparse
import sys
from concurrent.futures import ThreadPoolExecutor
from math import inf
from typing import NamedTuple

from cases import NO_MODULE, NO_SETTINGS, REFERENCE, SCENARIOS, TOP, Case, run
from costs import GROUPS, costs_table
from latency import latency_table
from measure import LOCKED_UP, Result
from perf import DEEP

PROFILES = [NO_MODULE, "original", "evolved", "adaptive", NO_SETTINGS]


class Target(NamedTuple):
    goodput_mbps: float
    dropped_percent: float
    mean_queue: float
    jain: float


# For adaptive on the reference link, by the number of QPs.
TARGETS = {1: Target(42, 0.1, 4, 0), 10: Target(43, 0.1, 4, 0.98), 64: Target(40, 1, 12, 0.95)}
# With 10 QPs: 80% of the link.
NO_SETTINGS_TARGET = Target(40, 1, inf, 0)


def misses(case: Case, result: Result) -> list[str] | None:
    """The figures that miss their target, or None if the case has no target."""
    if case.profile == NO_SETTINGS and case.scenario == REFERENCE and case.qps == 10:
        target = NO_SETTINGS_TARGET
    elif case.profile == "adaptive" and case.scenario.link == REFERENCE.link:
        target = TARGETS[case.qps]
    else:
        return None
    met = {"goodput": result.goodput_mbps >= target.goodput_mbps,
           "drops": result.dropped_percent < target.dropped_percent,
           "queue": result.mean_queue <= target.mean_queue,
           "fairness": result.jain >= target.jain}
    return [name for name, good in met.items() if not good]


def row(case: Case, result: Result) -> str:
    if result is LOCKED_UP:
        return f"{case.qps:3}  {case.profile:9}  the guest's kernel locked up"
    missed = misses(case, result)
    notes = [] if result.finished else ["perftest did not finish"]
    if missed is not None:
        notes.append("MISSED: " + ", ".join(missed) if missed else "meets the targets")
    return (f"{case.qps:3}  {case.profile:9}{result.goodput_mbps:8.1f}{result.dropped_percent:9.2f}%"
            f"{result.mean_queue:8.1f}{result.jain:8.3f}  {'; '.join(notes)}").rstrip()


def main() -> None:
    names = [scenario.name for scenario in [*SCENARIOS, DEEP]] + list(GROUPS)
    parser = argparse.ArgumentParser(prog="make bench BENCH=", description=__doc__)
    parser.add_argument("--kernels", nargs="+", required=True)
    parser.add_argument("--scenarios", nargs="+", choices=names, default=names)
    parser.add_argument("--qps", nargs="+", type=int, choices=TARGETS, default=list(TARGETS))
    parser.add_argument("--profiles", nargs="+", choices=PROFILES, default=PROFILES)
    options = parser.parse_args()

    scenarios = [scenario for scenario in SCENARIOS if scenario.name in options.scenarios]
    cases = [Case(scenario, qps, profile) for scenario in scenarios
             for qps in options.qps for profile in options.profiles
             if profile != NO_SETTINGS or scenario == REFERENCE]
    if cases:
        print(f"{len(cases)} cases on each kernel, up to a minute each", file=sys.stderr)

    def run_kernel(kernel: str) -> dict[Case, Result]:
        return run(kernel, cases, TOP / "build/bench" / kernel, lambda case, result: print(
            f"{kernel:5}{case.scenario.name:10}{row(case, result)}", file=sys.stderr))

    with ThreadPoolExecutor() as pool:
        by_kernel = dict(zip(options.kernels, pool.map(run_kernel, options.kernels)))

    for scenario in scenarios:
        for kernel, results in by_kernel.items():
            print(f"\nLinux {kernel}, {scenario.name}: {scenario.describe()}")
            print("QPs  profile    Mbit/s   dropped   queue    Jain")
            for case, result in results.items():
                if case.scenario == scenario:
                    print(row(case, result))

    if DEEP.name in options.scenarios:
        print("\nTiming small messages takes a few minutes", file=sys.stderr, flush=True)
        with ThreadPoolExecutor() as pool:
            for kernel, table in zip(options.kernels, pool.map(latency_table, options.kernels)):
                print(f"\nLinux {kernel}, {DEEP.name}: {DEEP.describe()}\n{table}")

    if groups := [name for name in GROUPS if name in options.scenarios]:
        print("\nMeasuring costs takes a few minutes", file=sys.stderr, flush=True)
        with ThreadPoolExecutor() as pool:
            tables = pool.map(lambda kernel: costs_table(kernel, groups), options.kernels)
            for kernel, table in zip(options.kernels, tables):
                print(f"\nLinux {kernel}, with no settings\n{table}")


if __name__ == "__main__":
    main()
