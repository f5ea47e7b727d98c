# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""make bench-host: perftest's incasts with each profile; latency; loads beside no module."""

import argparse
import sys
from concurrent.futures import ThreadPoolExecutor
from math import nan

import costs
import harm
import incasts
import storage
from cases import NO_MODULE, REFERENCE, SCENARIOS, Case, run
from latency import latency_table
from loads import add_choices, run_loads
from measure import LOCKED_UP, Result
from perf import DEEP
from vm import TOP

PROFILES = [NO_MODULE, "original", "evolved", "adaptive"]
QPS = [1, 10, 64]
GROUPS = harm.GROUPS | incasts.GROUPS | costs.GROUPS | storage.GROUPS


def verdict(case: Case, result: Result) -> str:
    if (case.profile, case.scenario) != ("adaptive", REFERENCE) or case.qps == 1:
        return ""
    checks = [("Mbit/s", result.goodput_mbps, incasts.GOODPUT_MBPS),
              ("% dropped", result.dropped_percent, incasts.DROPPED_PERCENT),
              ("Jain", result.jain, incasts.JAIN)]
    missed = [check for check in checks if not check[2].met(nan, check[1])]
    return (("MISSED: " if missed else "meets: ")
            + ", ".join(f"{name} {target.text}" for name, _, target in missed or checks))


def row(case: Case, result: Result) -> str:
    if result is LOCKED_UP:
        return f"{case.qps:3}  {case.profile:9}  the guest's kernel locked up"
    notes = filter(None, ["" if result.finished else "perftest did not finish",
                          verdict(case, result)])
    return (f"{case.qps:3}  {case.profile:9}{result.goodput_mbps:8.1f}{result.dropped_percent:9.2f}%"
            f"{result.mean_queue:8.1f}{result.jain:8.3f}  {'; '.join(notes)}").rstrip()


def main() -> None:
    names = [scenario.name for scenario in [*SCENARIOS, DEEP]] + list(GROUPS)
    parser = argparse.ArgumentParser(prog="make bench-host BENCH=", description=__doc__)
    add_choices(parser, 1)
    parser.add_argument("--scenarios", nargs="+", choices=names, default=names)
    parser.add_argument("--qps", nargs="+", type=int, choices=QPS, default=QPS,
                        help="for perftest's incasts")
    parser.add_argument("--profiles", nargs="+", choices=PROFILES, default=PROFILES,
                        help="for perftest's incasts")
    options = parser.parse_args()

    loads = [load for name, group in GROUPS.items() if name in options.scenarios for load in group]
    scenarios = [scenario for scenario in SCENARIOS if scenario.name in options.scenarios]
    cases = [Case(scenario, qps, profile) for scenario in scenarios
             for qps in options.qps for profile in options.profiles]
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

    if loads:
        run_loads(options, loads, [NO_MODULE, "module"])


if __name__ == "__main__":
    main()
