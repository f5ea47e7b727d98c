# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""What the preloaded library costs on a free path, over the real libmlx5 on the model NIC."""

import argparse
import json
import statistics
import subprocess
from collections.abc import Callable
from itertools import product

from simulator import TOP, pool, verdict

Figures = dict[str, float]

RUNS = 5
SECOND_NS = 1_000_000_000
OPCODES = {"SEND": 2, "WRITE with immediate data": 1}
SIZES = {"64 KB": 64 << 10, "512 KB": 512 << 10, "8 MB": 8 << 20, "128 MB": 128 << 20,
         "1 GB": 1 << 30}


def run(program: str, paced: bool, port: str = "100G") -> list[Figures]:
    """The program's lines of JSON, on a path with an RTT of 10 us."""
    launcher = "build/powercc run --config Documentation/powercc.conf --" if paced else ""
    command = f"tools/nic/run --no-data --delay 5us --port {port} -- {launcher} build/verbs/plain/{program}"
    return [json.loads(line) for line in subprocess.check_output(command.split(), cwd=TOP).splitlines()]


def cost(arguments: str, port: str = "100G") -> tuple[Figures, Figures]:
    """The medians without the library and with it. The runs alternate, one at a time."""
    runs = [[run(f"cost {arguments}", paced, port)[0] for paced in (False, True)] for _ in range(RUNS)]
    alone, paced = ({name: statistics.median(figures[name] for figures in side) for name in side[0]}
                    for side in zip(*runs))
    return alone, paced


def uncut_shares(case: tuple[int, int]) -> list[float]:
    """The lowest share of the rate without the library: on a new QP, and after a pause."""
    opcode, size = case
    rounds = []
    for burst, pause_ns in product(["-d 1 -n 1", "-d 4 -n 4"], [SECOND_NS // 1000, SECOND_NS]):
        program = f"stream -o {opcode} -s {size} {burst} -r 2 -w {pause_ns}"
        rounds.append([paced["mbps"] / alone["mbps"]
                       for alone, paced in zip(run(program, False), run(program, True))])
    return [min(shares) for shares in zip(*rounds)]


def uncut() -> None:
    print(f"\n{'Throughput of uncut messages, of that with no library':54}{'new QP':>8}{'after a pause':>15}")
    results = pool.map(uncut_shares, product(OPCODES.values(), SIZES.values()))
    for (opcode, size), (new, later) in zip(product(OPCODES, SIZES), results):
        print(f"  {f'{opcode}, {size}':52}{new:8.1%}{later:15.1%}  "
              + verdict({"90%": min(new, later) >= 0.9}))


def requests() -> None:
    print(f"\n{'Time for a WRITE of 64 bytes, ns':44}{'no library':>12}{'powercc run':>13}{'ratio':>7}")
    for name, posts, most in [("each signalled", "1 1", 1.4),
                              ("in lists of 16, one in 64 signalled", "16 64", 2)]:
        alone, paced = (figures["request_ns"] for figures in cost(f"1 64 128 {posts} 12000"))
        print(f"  {name:42}{alone:12.1f}{paced:13.1f}{paced / alone:7.2f}  "
              + verdict({f"{most} times": paced <= most * alone}))


def bulk() -> None:
    print(f"\n{'WRITEs of 1 MB at 400 Gbit/s':32}{'Gbit/s alone':>14}{'with it':>9}{'WQEs each':>11}"
          f"{'cores added':>13}")
    for gap_us in (2, 20):
        alone, paced = cost(f"1 {1 << 20} 8 1 1 {gap_us * 1000}", "400G")
        added = paced["cores"] - alone["cores"]
        print(f"  {f'a poll every {gap_us} us':30}{alone['gbps']:14.0f}{paced['gbps']:9.0f}"
              f"{paced['wqes']:11.1f}{added:13.3f}  "
              + verdict({"a tenth of a core": added <= 0.1, "90% of the rate": paced["gbps"] >= 0.9 * alone["gbps"]}))


def threads() -> None:
    print(f"\n{'Million WRITEs of 64 bytes a second':38}{'one thread':>12}{'two':>7}{'ratio':>7}")
    results = zip(cost("1 64 128 1 1 12000", "400G"), cost("2 64 128 1 1 12000", "400G"))
    for paced, figures in enumerate(results):
        one, two = (1000 / each["request_ns"] for each in figures)
        judged = verdict({"1.8 times": two >= 1.8 * one}) if paced else ""
        print(f"  {'powercc run' if paced else 'no library':36}{one:12.1f}{two:7.1f}{two / one:7.2f}  {judged}"
              .rstrip())


def main() -> None:
    tables: dict[str, Callable[[], None]] = {table.__name__: table
                                             for table in (uncut, requests, bulk, threads)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tables", nargs="+", choices=tables, default=tables)
    for name in parser.parse_args().tables:
        tables[name]()


if __name__ == "__main__":
    main()
