# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""The simulated cases' figures as text: one by one, and summed up for the manual."""

from itertools import groupby

from manual import Table, spread
from sim_targets import Figure

BACK_ENDS = ["library", "module"]


def number(value: float) -> str:
    return f"{value:.0f}" if value >= 1000 else f"{value:.4g}"


def cell(figure: Figure) -> str:
    ratio = f"{figure.ratio:.3f}" if figure.baseline else ""
    return f"{figure.back_end:>8}{number(figure.value):>9}{ratio:>8} {'XFAIL' if figure.missed else '':5}"


def row(figures: list[Figure]) -> str:
    """One target of one case."""
    first = figures[0]
    reference = f"{first.baseline}: {number(first.reference)}" if first.baseline else ""
    return (f"  {first.target.measure.name:23}{str(first.target):24}{''.join(map(cell, figures)):62}"
            f"  {reference}{', out of reach' if first.out_of_reach else ''}").rstrip()


def details(figures: list[Figure], commands: bool = False) -> str:
    lines = []
    for case, of_case in groupby(figures, lambda figure: figure.case):
        lines.append(f"{case.group}: {case.name}")
        if commands:
            lines += [f"  $ powercc-sim {case.arguments} {options}"
                      for options in case.back_ends.values()]
        lines += [row(list(same)) for _, same in groupby(of_case, lambda figure: figure.target)]
    return "\n".join(lines)


def total(figures: list[Figure]) -> str:
    missed = [figure for figure in figures if figure.missed]
    return (f"{len(missed)} of {len(figures)} figures miss their targets, "
            f"{sum(figure.case.required for figure in missed)} of them in required cases.")


def summary_cell(figures: list[Figure]) -> str:
    if not figures:
        return ""
    misses = sum(figure.missed for figure in figures)
    return spread([figure.ratio for figure in figures], 2) + f" ✗{misses}/{len(figures)}" * bool(misses)


def summary(figures: list[Figure]) -> Table:
    """A row for each target of each group."""
    rows: dict[tuple[str, str, str], list[Figure]] = {}
    for figure in figures:
        target = figure.target
        name = target.measure.name.removesuffix(", us").removesuffix(", KB").removesuffix(", Mbit/s")
        rows.setdefault((figure.case.group, name, str(target).replace("= ", "=")), []).append(figure)
    return [["Cases", "Figure", "Target", *map(str.capitalize, BACK_ENDS)],
            *([*key, *(summary_cell([figure for figure in same if figure.back_end == back_end])
                       for back_end in BACK_ENDS)] for key, same in rows.items())]
