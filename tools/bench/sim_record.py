# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""make sim-table: rewrites the table of simulated figures that make check compares with."""

import argparse

from sim_cases import all_cases
from sim_runs import STORED_BASELINES, Baselines, measure_cases
from sim_tables import details, total
from simulator import pool

TABLE = STORED_BASELINES.with_name("table.txt")
HEADER = """\
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# "make sim-table" writes this from tools/bench/sim_cases.py. A row has a target, each back end's
# figure with its ratio to the baseline, and the baseline. XFAIL marks a missed target. One is "out of
# reach" if the receiver's link needs longer for the data than the target allows.
"""


def main() -> None:
    parser = argparse.ArgumentParser(prog="make sim-table SIM_TABLE=", description=__doc__)
    parser.add_argument("--baselines", action="store_true",
                        help="run the baselines again too, after a change to the simulator")
    parser.add_argument("--print", action="store_true", help="print the table, and write no file")
    options = parser.parse_args()

    cases, baselines = all_cases(reported=False), Baselines(stored=not options.baselines)
    try:
        figures = measure_cases(cases, baselines, {})
    finally:
        pool.shutdown(cancel_futures=True)
    table = f"{HEADER}\n{details(figures)}\n\n{total(figures)}\n"
    if options.print:
        print(table, end="")
    else:
        baselines.store(cases)
        TABLE.write_text(table)
        print(total(figures))


if __name__ == "__main__":
    main()
