# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""make bench-fabric-sim: the plugin's default plan under simulated traffic, held to its targets."""

import argparse
from collections import Counter
from concurrent.futures import Future
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from simulator import TOP, Result, pool, start, verdict

# The plan's constants were chosen on the second pair, so the first is for reporting.
REPORTED = ([40, 100, 200, 400], [3, 8, 24, 64])
TUNING = ([56, 300], [4, 16, 56])

VICTIM_MIN, USE_MIN, JAIN_MIN = 0.85, 0.9, 0.9
# Of no control's score in uniform traffic, and of Mellanox's in every scenario.
SCORE_SHARE_MIN = 0.97

SCORES_HEADER = "   plan  mellanox   none  (told)  (best)"
LEGEND = """\
plan, mellanox and none are scores; 1 is the most. The targets are for the plan.
mellanox has the timer and the table that are best over all scenarios at that speed and fan-in.
(told) is the plan with the true fan-in as its fan_in.
(best) is mellanox with the timer and the table that are best for that scenario alone."""


@dataclass
class Fabric:
    gbit: int
    fan_in: int
    default: Future[Result]
    told: Future[Result]


def start_fabric(gbit: int, fan_in: int, seed: int, folder: Path) -> Fabric:
    arguments = f"fabric --link-speed {gbit}G --fan-in {fan_in} --seed {seed}"
    config = folder / f"{gbit}-{fan_in}.conf"
    config.write_text(f"fan_in = {fan_in}\n")
    return Fabric(gbit, fan_in, start(arguments),
                  start(f"{arguments} --cc plan --config {config.relative_to(TOP)}"))


def targets(scenario: str, runs: Result) -> dict[str, bool]:
    plan = runs["plan"]
    met = {}
    if scenario == "victim":
        met["victim"] = plan["victim"] >= VICTIM_MIN
        met["use"] = plan["utilization"] >= USE_MIN
    if scenario == "parking-lot":
        met["Jain"] = plan["jain"] >= JAIN_MIN
    if scenario == "uniform":
        met["none"] = plan["score"] >= SCORE_SHARE_MIN * runs["none"]["score"]
    met["mellanox"] = plan["score"] >= SCORE_SHARE_MIN * runs["mellanox"]["score"]
    return met


def details(scenario: str, runs: Result) -> dict[str, str]:
    """The scenario's own columns, by their titles."""
    plan, none = runs["plan"], runs["none"]
    columns = {"use": f"{plan['utilization']:.1%}"}
    if plan["victim"] is not None:
        columns |= {"victim": f"{plan['victim']:.1%}", "with none": f"{none['victim']:.1%}"}
    if plan["jain"] is not None:
        columns |= {"Jain": f"{plan['jain']:.3f}", "with none": f"{none['jain']:.3f}"}
    if scenario == "victim":
        columns["after, ms"] = f"{plan['settle_ns'] / 1e6:.1f}"
    if scenario == "uniform":
        columns["of none"] = f"{plan['score'] / none['score']:.1%}"
    return columns


def print_baselines(fabrics: list[Fabric]) -> None:
    print("\nGbit/s  fan-in  mellanox's table  timer")
    for fabric in fabrics:
        mellanox = fabric.default.result()["scenarios"]["victim"]["mellanox"]
        print(f"{fabric.gbit:6}{fabric.fan_in:8}  {mellanox['table']:16}"
              f"{mellanox['settings']['ccti_timer']:7}", flush=True)


def print_scenario(scenario: str, fabrics: list[Fabric]) -> Counter[str]:
    """Returns how many fabrics meet each target."""
    counts: Counter[str] = Counter()
    for fabric in fabrics:
        runs = fabric.default.result()["scenarios"][scenario]
        told = fabric.told.result()["scenarios"][scenario]["plan"]
        columns, met = details(scenario, runs), targets(scenario, runs)
        if fabric is fabrics[0]:
            print(f"\n{scenario}\nGbit/s  fan-in" + "".join(f"{title:>11}" for title in columns) +
                  SCORES_HEADER)
        print(f"{fabric.gbit:6}{fabric.fan_in:8}" +
              "".join(f"{text:>11}" for text in columns.values()) +
              f"{runs['plan']['score']:7.3f}{runs['mellanox']['score']:10.3f}"
              f"{runs['none']['score']:7.3f}{told['score']:8.3f}"
              f"{runs['mellanox']['best_score']:8.3f}  {verdict(met)}")
        counts.update({f"{scenario}, {name}": int(good) for name, good in met.items()})
    return counts


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tuning", action="store_true",
                        help="the speeds and fan-ins that are for tuning the plan")
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    speeds, fan_ins = TUNING if options.tuning else REPORTED

    print(LEGEND)
    counts: dict[str, int] = {}
    with TemporaryDirectory(dir=TOP / "build") as folder:
        try:
            fabrics = [start_fabric(gbit, fan_in, options.seed, Path(folder))
                       for gbit in speeds for fan_in in fan_ins]
            print_baselines(fabrics)
            for scenario in fabrics[0].default.result()["scenarios"]:
                counts |= print_scenario(scenario, fabrics)
        finally:
            pool.shutdown(cancel_futures=True)

    print(f"\n{'target':24}met")
    for name, count in counts.items():
        print(f"{name:24}{count} of {len(fabrics)}")


if __name__ == "__main__":
    main()
