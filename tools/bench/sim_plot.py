# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""The README's picture: each simulated case's time under powercc run, over that under DCQCN."""

import subprocess

from manual import FIGURES
from sim_targets import Figure

# A row's title, the group of its cases, and the start of its figures' names.
ROWS: list[tuple[str, str, str | tuple[str, ...]]] = [
    ("no congestion: rings, all-to-all", "no congestion", "later rounds"),
    ("web search: median flow", "web search", "median"),
    ("web search: p99 under 100 KB", "web search", ("p99, under 10 KB", "p99, 10 to")),
    ("storage: p99 of 4 KB requests", "storage", "small p99"),
    ("incasts, lossy network", "lossy incasts", "mean round"),
    ("incasts, lossless (or NSCC, if faster)", "lossless incasts", "mean round")]


def plot(figures: list[Figure]) -> None:
    points = [f"{figure.ratio} {place}" for place, (_, group, name) in enumerate(ROWS)
              for figure in figures
              if figure.back_end == "library" and figure.case.group == group
              and figure.target.measure.name.startswith(name) and "DCQCN" in figure.target.baselines]
    titles = ", ".join(f"'{title}' {place}" for place, (title, _, _) in enumerate(ROWS))
    script = ["set terminal pngcairo size 900,340", "set output 'job-times.png'",
              f"set ytics ({titles}) scale 0; set yrange [{len(ROWS) - 0.5}:-0.5]; set grid",
              "set xrange [0:*]; set arrow from 1, graph 0 to 1, graph 1 nohead linewidth 2",
              "set xlabel 'simulated time with powercc run, over DCQCN alone'",
              "plot '-' with points pointtype 7 pointsize 1.3 linecolor rgb '#601f5fa8' notitle",
              *points, "e"]
    subprocess.run(["gnuplot"], input="\n".join(script), text=True, cwd=FIGURES, check=True)
