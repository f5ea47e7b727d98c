# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""The tables that the benchmarks write for Documentation/benchmarks.rst."""

import csv
from collections.abc import Sequence
from pathlib import Path
from statistics import median

FIGURES = Path(__file__).resolve().parents[2] / "Documentation/figures"

Table = list[list[str]]


def spread(values: Sequence[float], decimals: int) -> str:
    """The median, and the range if there is one."""
    low, middle, high = (f"{value:.{decimals}f}" for value in (min(values), median(values), max(values)))
    return middle if low == high else f"{middle} ({low}-{high})"


def as_text(table: Table) -> str:
    widths = [max(map(len, column)) for column in zip(*table)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in table)


def save(name: str, table: Table) -> None:
    with open(FIGURES / f"{name}.csv", "w", encoding="utf-8") as file:
        csv.writer(file, lineterminator="\n").writerows(table)
