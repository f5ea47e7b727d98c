# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""make demo: a 10-QP incast without control, with the module and with the library;
then powercc perf client --compare."""

import argparse
import shlex
import subprocess
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path
from typing import TypeVar

from cases import LIBRARY, NO_MODULE, REFERENCE, Case, run
from measure import LOCKED_UP, MEASURED_FROM_S, MEASURED_TO_S, Result, Series
from perf import DEEP
from vm import TOP, Job, run_jobs

QPS = 10
INCAST_TITLES = {NO_MODULE: "no module", "adaptive": "powercc.ko", LIBRARY: "powercc run"}
PROGRESS_PERIOD_S = 10
PLOT_SECONDS = 4
PLOT_BIN_S = 0.1

FIGURES: dict[str, Callable[[Result], str]] = {
    "goodput, Mbit/s": lambda result: f"{result.goodput_mbps:.1f}",
    "packets dropped": lambda result: f"{result.dropped} ({result.dropped_percent:.1f}%)",
    "mean queue, packets": lambda result: f"{result.mean_queue:.1f}",
    "fairness (Jain's index)": lambda result: f"{result.jain:.3f}",
}

COMPARISON = "--compare --qps 4 --depth 1 --sender 10.0.2.2 --duration 2s --interval 200ms --qp-timeout 1s"

Outcome = TypeVar("Outcome")


def rates_mbps(deliveries: Series) -> list[float]:
    bins = [0.0] * round(PLOT_SECONDS / PLOT_BIN_S)
    for when, size in deliveries:
        if (index := int(when / PLOT_BIN_S)) < len(bins):
            bins[index] += size * 8 / 1e6 / PLOT_BIN_S
    return bins


def plot(results: dict[str, Result], folder: Path) -> Path:
    script = ["set terminal pngcairo size 1500,700", "set output 'incast.png'",
              f"set multiplot layout 2,{len(results)} columnsfirst", "set key opaque", "set grid",
              f"set xrange [0:{PLOT_SECONDS}]", "set xlabel 'seconds'"]
    highest = max(packets for result in results.values() for _, packets in result.queue)
    for title, result in results.items():
        rates = [rates_mbps(series) for series in result.deliveries]
        script += ["$queue << END", *(f"{when} {packets}" for when, packets in result.queue), "END",
                   "$rates << END"]
        script += [" ".join(map(str, [(index + 0.5) * PLOT_BIN_S, sum(qps), *qps]))
                   for index, qps in enumerate(zip(*rates))]
        script += [
            "END",
            f"set title '{title}: queue at the bottleneck'",
            f"set ylabel 'packets'; set yrange [0:{highest + 1}]",
            "plot $queue with lines notitle",
            f"set title '{title}: goodput'",
            f"set ylabel 'Mbit/s'; set yrange [0:{1.2 * REFERENCE.link.mbps}]",
            "plot $rates using 1:2 with lines linewidth 2 linecolor 'black' title 'all QPs', "
            f"for [qp=3:{len(rates) + 2}] $rates using 1:qp with lines notitle"]
    subprocess.run(["gnuplot"], input="\n".join(script), text=True, cwd=folder, check=True)
    return folder / "incast.png"


def side_by_side(run_profile: Callable[[str], Outcome],
                 titles: dict[str, str]) -> dict[str, Outcome]:
    start = time.monotonic()
    with ThreadPoolExecutor() as pool:
        runs = {title: pool.submit(run_profile, profile) for profile, title in titles.items()}
        while wait(runs.values(), PROGRESS_PERIOD_S).not_done:
            running = " and ".join(title for title, future in runs.items() if not future.done())
            print(f"  {time.monotonic() - start:.0f} s: running {running}", flush=True)
    return {title: future.result() for title, future in runs.items()}


def print_figures(figures: dict[str, Callable[[Outcome], str]], results: dict[str, Outcome]) -> None:
    print(f"\n{'':26}" + "".join(f"{title:>16}" for title in results))
    for name, figure in figures.items():
        print(f"{name:26}" + "".join(f"{figure(result):>16}" for result in results.values()))


def show_incast(kernel: str, folder: Path) -> None:
    print(f"\n{QPS} QPs of ib_write_bw over Soft-RoCE on Linux {kernel}, in a VM\n"
          f"{REFERENCE.describe()}\nThis takes a minute or two.\n", flush=True)

    def run_profile(profile: str) -> Result:
        case = Case(REFERENCE, QPS, profile)
        return run(kernel, [case], folder / profile,
                   lambda *_: print(f"  {INCAST_TITLES[profile]}: done", flush=True))[case]

    results = side_by_side(run_profile, INCAST_TITLES)
    if any(result is LOCKED_UP for result in results.values()):
        raise SystemExit("without the module the guest locked up, which leaves nothing to compare")

    print_figures(FIGURES, results)
    print(f"\nDrops count from the start, the rest from second {MEASURED_FROM_S:g} to "
          f"{MEASURED_TO_S:g}.\nPlot: {plot(results, folder).relative_to(TOP)}")


def show_comparison(kernel: str, folder: Path) -> None:
    print(f"\npowercc perf client {COMPARISON}\n"
          "Two hosts send, and small messages are timed beside their bulk QPs\n"
          f"{DEEP.describe()}\nThis takes another minute or two.\n", flush=True)
    out = folder / "comparison"
    command = shlex.join([str(TOP / "tools/bench/compare-run"), DEEP.link.arguments(), *COMPARISON.split()])
    run_jobs(kernel, [Job("comparison", command, senders=2)], out)
    print(f"{(out / 'table').read_text()}\nPlot: {(out / 'comparison.png').relative_to(TOP)}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kernels", nargs="+", required=True)
    for kernel in parser.parse_args().kernels:
        show_incast(kernel, TOP / "build/demo" / kernel)
        show_comparison(kernel, TOP / "build/demo" / kernel)


if __name__ == "__main__":
    main()
