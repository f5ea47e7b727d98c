# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""make bench-fabric-sim: the plugin's plan and control loop under simulated traffic."""

import argparse
from collections import Counter
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from manual import Table, as_text, save, spread
from simulator import TOP, Result, pool, start, verdict

# The constants were chosen on the second pair, so the first is for reporting.
REPORTED = ([40, 100, 200, 400], [3, 8, 24, 64])
TUNING = ([56, 300], [4, 16, 56])

VICTIM_MIN, USE_MIN, JAIN_MIN = 0.85, 0.9, 0.9
SETTLE_PERIODS_MAX = 5
NONE_SHARE_MIN, MELLANOX_SHARE_MIN = 0.95, 0.97

# The scenarios in which any control can only lose.
VICTIMLESS = ("incast", "uniform")

CONFIGS = {"large": "fan_in = 64\n", "pinned": "fan_in = 64\nmarking_rate = 10\n"}
LEGEND = """\
plan, mellanox and none are scores; 1 is the most. The targets are for the plan.
mellanox has the timer and the table that are best over all scenarios at that speed and fan-in.
(large) is the plan with the fan_in of a large fabric, 64.
(pinned) has marking_rate = 10 too, and so no control loop.
(best) is mellanox with the timer and the table that are best for that scenario alone.
"lasting" is victim for six whole periods. "short" is its victim before a port is tightened.
"after" is uniform, 25 to 55 periods after a hot spot. "large" has the figures of (large)."""

# The columns by their titles, and whether each target is met.
Row = tuple[dict[str, str], dict[str, bool]]


@dataclass
class Fabric:
    gbit: int
    fan_in: int
    runs: dict[str, Future[Result]]

    def trial(self, run: str, scenario: str, control: str = "plan") -> Result:
        trial: Result = self.runs[run].result()["scenarios"][scenario][control]
        return trial


def start_fabric(gbit: int, fan_in: int, seed: int, folder: Path) -> Fabric:
    runs = {
        "default": "",
        "lasting": "--cc plan --scenario victim --duration 6s",
        "short": "--cc plan --scenario victim --periods 2",
        "after": "--cc plan --scenario uniform --hot-periods 5 --periods 60",
    } | {name: f"--cc plan --config {folder.relative_to(TOP) / name}" for name in CONFIGS}
    common = f"fabric --link-speed {gbit}G --fan-in {fan_in} --seed {seed}"
    return Fabric(gbit, fan_in, {name: start(f"{common} {more}") for name, more in runs.items()})


def scenario_row(fabric: Fabric, scenario: str) -> Row:
    plan, mellanox, none = (fabric.trial("default", scenario, control)
                            for control in ("plan", "mellanox", "none"))
    columns: dict[str, str] = {}
    met = {}
    if plan["victim"] is not None:
        columns |= {"victim": f"{plan['victim']:.1%}", "with none": f"{none['victim']:.1%}"}
    if plan["jain"] is not None:
        columns |= {"Jain": f"{plan['jain']:.3f}", "with none": f"{none['jain']:.3f}"}
        met["Jain"] = plan["jain"] >= JAIN_MIN
    if scenario in VICTIMLESS:
        columns["of none"] = f"{plan['score'] / none['score']:.1%}"
        met["none"] = plan["score"] >= NONE_SHARE_MIN * none["score"]
    met["mellanox"] = plan["score"] >= MELLANOX_SHARE_MIN * mellanox["score"]

    scores = {"plan": plan["score"], "mellanox": mellanox["score"], "none": none["score"]}
    scores |= {f"({name})": fabric.trial(name, scenario)["score"] for name in CONFIGS}
    scores["(best)"] = mellanox["best_score"]
    columns |= {title: f"{score:.3f}" for title, score in scores.items()}
    return columns | {"changes": str(plan["loop"]["changes"])}, met


def lasting_row(fabric: Fabric) -> Row:
    plan, pinned = fabric.trial("lasting", "victim"), fabric.trial("pinned", "victim")
    loop = plan["loop"]
    return {
        "victim": f"{plan['victim']:.1%}",
        "use": f"{plan['utilization']:.1%}",
        "after, s": f"{plan['settle_ns'] / 1e9:.2f}",
        "(pinned)": f"{pinned['settle_ns'] / 1e9:.3f}",
        "short": f"{fabric.trial('short', 'victim')['victim']:.1%}",
        "reads": str(loop["counter_reads"]),
        "changes": str(loop["changes"]),
    }, {
        "victim": plan["victim"] >= VICTIM_MIN and
        plan["settle_ns"] <= SETTLE_PERIODS_MAX * loop["period_ns"],
        "use": plan["utilization"] >= USE_MIN,
    }


def after_row(fabric: Fabric) -> Row:
    plan = fabric.trial("after", "uniform")
    share = plan["score"] / fabric.trial("default", "uniform", "none")["score"]
    return {
        "of none": f"{share:.1%}",
        "tightened": str(plan["loop"]["tightenings"]),
        "changes": str(plan["loop"]["changes"]),
        "still": str(plan["loop"]["tightened_ports"]),
    }, {"none": share >= NONE_SHARE_MIN}


def large_row(fabric: Fabric) -> Row:
    victim = fabric.trial("large", "victim")
    jain = fabric.trial("large", "parking-lot")["jain"]
    shares = {scenario: fabric.trial("large", scenario)["score"] /
              fabric.trial("default", scenario, "none")["score"] for scenario in VICTIMLESS}
    return {
        "victim": f"{victim['victim']:.1%}",
        "use": f"{victim['utilization']:.1%}",
        "Jain": f"{jain:.3f}",
    } | {scenario: f"{share:.1%}" for scenario, share in shares.items()}, {
        "victim": victim["victim"] >= VICTIM_MIN,
        "use": victim["utilization"] >= USE_MIN,
        "Jain": jain >= JAIN_MIN,
    } | {scenario: share >= NONE_SHARE_MIN for scenario, share in shares.items()}


def mellanox_row(fabric: Fabric) -> Row:
    mellanox = fabric.trial("default", "victim", "mellanox")
    return {"table": mellanox["table"], "timer": str(mellanox["settings"]["ccti_timer"])}, {}


def print_table(name: str, fabrics: list[Fabric], rows: list[Row]) -> dict[str, int]:
    """Returns how many fabrics meet each target."""
    counts: Counter[str] = Counter()
    print(f"\n{name}\nGbit/s  fan-in" + "".join(f"{title:>10}" for title in rows[0][0]))
    for fabric, (columns, met) in zip(fabrics, rows):
        print(f"{fabric.gbit:6}{fabric.fan_in:8}" +
              "".join(f"{text:>10}" for text in columns.values()) +
              (f"  {verdict(met)}" if met else ""), flush=True)
        counts.update({f"{name}, {target}": int(good) for target, good in met.items()})
    return dict(counts)


def print_tables(fabrics: list[Fabric]) -> dict[str, int]:
    counts = print_table("mellanox", fabrics, [mellanox_row(fabric) for fabric in fabrics])
    for scenario in fabrics[0].runs["default"].result()["scenarios"]:
        counts |= print_table(scenario, fabrics, [scenario_row(one, scenario) for one in fabrics])
    counts |= print_table("lasting", fabrics, [lasting_row(fabric) for fabric in fabrics])
    counts |= print_table("after", fabrics, [after_row(fabric) for fabric in fabrics])
    return counts | print_table("large", fabrics, [large_row(fabric) for fabric in fabrics])


def near_mellanox(fabrics: list[Fabric], run: str) -> str:
    cells = [fabric.trial(run, scenario)["score"] >=
             MELLANOX_SHARE_MIN * fabric.trial("default", scenario, "mellanox")["score"]
             for fabric in fabrics for scenario in fabric.runs[run].result()["scenarios"]]
    return f"{sum(cells)} of {len(cells)}"


def summary(fabrics: list[Fabric]) -> Table:
    """With no settings, and with every port pinned at the tight marking rate."""
    def row(title: str, target: str, runs: tuple[str, str], scenario: str,
            read: Callable[[Result, Fabric], float], decimals: int = 0) -> list[str]:
        return [title, *(spread([read(fabric.trial(run, scenario), fabric) for fabric in fabrics],
                                decimals) for run in runs), target]

    def field(key: str, factor: float) -> Callable[[Result, Fabric], float]:
        return lambda trial, _: float(trial[key]) * factor

    def of_none(scenario: str) -> Callable[[Result, Fabric], float]:
        return lambda trial, fabric: float(
            100 * trial["score"] / fabric.trial("default", scenario, "none")["score"])

    usual, lasting = ("default", "pinned"), ("lasting", "pinned")
    return [
        ["", "No settings", "Pinned", "Target"],
        row("uniform traffic, % of no control", "95", usual, "uniform", of_none("uniform")),
        row("the same after a hot spot", "95", ("after", "pinned"), "uniform", of_none("uniform")),
        row("repeated bursts, % of no control", "95", usual, "incast", of_none("incast")),
        row("a victim, % of its rate", "85", lasting, "victim", field("victim", 100)),
        row("seconds until then", "5", lasting, "victim", field("settle_ns", 1e-9), 2),
        row("the victim of a short hot spot, %", "", ("short", "pinned"), "victim", field("victim", 100)),
        row("use of the hot link, %", "90", lasting, "victim", field("utilization", 100)),
        row("Jain's index in a parking lot", "0.9", usual, "parking-lot", field("jain", 1), 2),
        ["scores within 3% of Mellanox's", *(near_mellanox(fabrics, run) for run in usual), "72"]]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tuning", action="store_true",
                        help="the speeds and fan-ins that are for tuning the plan")
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    speeds, fan_ins = TUNING if options.tuning else REPORTED

    print(LEGEND)
    with TemporaryDirectory(dir=TOP / "build") as folder:
        for name, text in CONFIGS.items():
            Path(folder, name).write_text(text)
        try:
            fabrics = [start_fabric(gbit, fan_in, options.seed, Path(folder))
                       for gbit in speeds for fan_in in fan_ins]
            counts = print_tables(fabrics)
        finally:
            pool.shutdown(cancel_futures=True)

    print(f"\n{'target':24}met")
    for name, count in counts.items():
        print(f"{name:24}{count} of {len(fabrics)}")
    print(f"{'all, mellanox (large)':24}{near_mellanox(fabrics, 'large')}\n\n{as_text(summary(fabrics))}")
    if not options.tuning and options.seed == parser.get_default("seed"):
        save("fabric", summary(fabrics))


if __name__ == "__main__":
    main()
