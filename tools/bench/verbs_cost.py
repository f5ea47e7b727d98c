# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""What the preloaded library costs on a free path, over the real libmlx5 on the model NIC."""

import argparse
import json
import subprocess
from collections.abc import Callable
from itertools import product

from manual import Table, as_text, save, spread
from simulator import TOP, pool

Figures = dict[str, float]

RUNS = 5
SECOND_NS = 1_000_000_000
# SEND, and WRITE with immediate data.
OPCODES = [2, 1]
SIZES = [64 << 10, 512 << 10, 8 << 20, 128 << 20, 1 << 30]


def run(program: str, paced: bool, port: str = "100G") -> list[Figures]:
    """The program's lines of JSON, on a path with an RTT of 10 us."""
    launcher = "build/powercc run --config Documentation/powercc.conf --" if paced else ""
    command = f"tools/nic/run --no-data --delay 5us --port {port} -- {launcher} build/verbs/plain/{program}"
    return [json.loads(line) for line in subprocess.check_output(command.split(), cwd=TOP).splitlines()]


def cost(arguments: str, port: str = "100G") -> list[tuple[Figures, Figures]]:
    """Pairs of runs without the library and with it, one run at a time."""
    return [(run(f"cost {arguments}", False, port)[0], run(f"cost {arguments}", True, port)[0])
            for _ in range(RUNS)]


def row(title: str, runs: list[tuple[Figures, Figures]], key: str, decimals: int, target: str) -> list[str]:
    return [title, *(spread([figures[key] for figures in side], decimals) for side in zip(*runs)), target]


def uncut_shares(case: tuple[int, int]) -> list[float]:
    """The lowest share of the rate without the library: on a new QP, and after a pause."""
    opcode, size = case
    rounds = []
    for burst, pause_ns in product(["-d 1 -n 1", "-d 4 -n 4"], [SECOND_NS // 1000, SECOND_NS]):
        program = f"stream -o {opcode} -s {size} {burst} -r 2 -w {pause_ns}"
        rounds.append([paced["mbps"] / alone["mbps"]
                       for alone, paced in zip(run(program, False), run(program, True))])
    return [min(shares) for shares in zip(*rounds)]


def uncut() -> Table:
    shares = [100 * share for pair in pool.map(uncut_shares, product(OPCODES, SIZES)) for share in pair]
    return [["uncut messages of 64 KB to 1 GB, % of the rate", "100", spread(shares, 0), "90"]]


def requests() -> Table:
    return [row(f"ns for a WRITE of 64 bytes, {name}", cost(f"1 64 128 {posts} 12000"), "request_ns", 0,
                f"{most} times")
            for name, posts, most in [("signalled", "1 1", 1.4), ("in lists of 16", "16 64", 2)]]


def bulk() -> Table:
    table = []
    for gap_us in (2, 20):
        runs = cost(f"1 {1 << 20} 8 1 1 {gap_us * 1000}", "400G")
        table += [row(f"Gbit/s of 1 MB WRITEs, polled every {gap_us} us", runs, "gbps", 0, "90%"),
                  row("CPU cores for that", runs, "cores", 2, "0.1 more")]
    return table


def threads() -> Table:
    return [row("ns for a WRITE of 64 bytes, two threads", cost("2 64 128 1 1 12000", "400G"),
                "request_ns", 0, "")]


def main() -> None:
    parts: dict[str, Callable[[], Table]] = {part.__name__: part
                                             for part in (uncut, requests, threads, bulk)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tables", nargs="+", choices=parts)
    chosen = parser.parse_args().tables
    table = [["", "No library", "powercc run", "Target"],
             *(line for name in chosen or parts for line in parts[name]())]
    print(as_text(table))
    if not chosen:
        save("library-cost", table)


if __name__ == "__main__":
    main()
