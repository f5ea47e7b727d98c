# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""make bench-sim: adaptive beside DCQCN, NSCC and no control in the simulator, and its targets."""

import argparse

from manual import as_text, save
from sim_cases import all_cases
from sim_plot import plot
from sim_runs import Baselines, add_choices, chosen, measure_cases
from sim_tables import details, summary, total
from simulator import pool


def main() -> None:
    parser = argparse.ArgumentParser(prog="make bench-sim BENCH_SIM=", description=__doc__)
    add_choices(parser)
    parser.add_argument("--tuned", action="store_true",
                        help="the cases that the law is tuned on, with their stored baselines")
    parser.add_argument("--misses", action="store_true", help="list only the missed targets")
    parser.add_argument("--commands", action="store_true", help="show each case's commands")
    options = parser.parse_args()

    try:
        figures = measure_cases(chosen(all_cases(not options.tuned), parser, options),
                                Baselines(options.tuned), dict(options.constants))
    finally:
        pool.shutdown(cancel_futures=True)
    print(details([figure for figure in figures if figure.missed or not options.misses],
                  options.commands))
    if options.tuned:
        print(f"\n{total(figures)} The score is {sum(figure.cost for figure in figures):.3f}.")
    else:
        print(f"\n{as_text(summary(figures))}\n\n{total(figures)}")
    if not (options.tuned or options.quick or options.constants or options.match.pattern):
        save("simulated", summary(figures))
        plot(figures)


if __name__ == "__main__":
    main()
