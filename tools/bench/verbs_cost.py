# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""The instructions that the preloaded library adds, counted by callgrind on the mock NIC."""

import json
import re
import subprocess
import tempfile
from typing import NamedTuple

from simulator import TOP, pool

QPS = [10, 100, 1000, 10_000]
FLAT = 1.1


class Case(NamedTuple):
    name: str
    options: str
    most: int


CASES = [
    Case("a segment, 1 MB WRITEs at 100 Gbit/s", "-n 400 -d 4 -p 2500", 1000),
    Case("a small request, 16 to a poll", "-s 64 -n 40000 -d 16 -p 11000", 300),
    Case("a small request, one to a poll", "-s 64 -n 40000 -d 1 -p 11000", 300),
]


def count(options: str, launcher: list[str]) -> tuple[int, int]:
    """The instructions of the posts and polls, and the work requests that the NIC got."""
    with tempfile.NamedTemporaryFile("r") as profile:
        output = subprocess.check_output(
            [*launcher, "valgrind", "--quiet", "--tool=callgrind", "--toggle-collect=run_requests",
             f"--callgrind-out-file={profile.name}", "build/verbs/mock/mocked", *options.split(),
             "stream"], cwd=TOP)
        return int(re.findall(r"^summary: (\d+)", profile.read(), re.M)[0]), json.loads(output)["posts"]


def added(options: str) -> float:
    instructions, posts = count(options, ["build/powercc", "run", "--"])
    return (instructions - count(options, [])[0]) / posts


def main() -> None:
    print("\nInstructions that the library adds, on the mock NIC")
    print(f"{'QPs':40}{''.join(f'{qps:8}' for qps in QPS)}")
    for case in CASES:
        costs = list(pool.map(added, [f"{case.options} -q {qps}" for qps in QPS]))
        verdicts = [(f"at most {case.most}", max(costs) <= case.most),
                    ("flat", max(costs) <= FLAT * costs[0])]
        print(f"{case.name:40}{''.join(f'{cost:8.0f}' for cost in costs)}  "
              + "; ".join(f"{'meets' if met else 'MISSED'}: {text}" for text, met in verdicts))


if __name__ == "__main__":
    main()
