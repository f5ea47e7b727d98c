# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""make demo: ib_write_bw over the real libmlx5 on the model NIC, alone and under powercc run."""

import re
import socket
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from demo import print_figures
from vm import TOP

SIZE = 65536
PERFTEST = f"ib_write_bw -d mlx5_0 -F --report_gbits -s {SIZE} -n 500"
MODEL = [str(TOP / "tools/nic/run"), "--ideal-peer", "--tsc", "--delay", "5us"]
PREFIXES: dict[str, list[str]] = {
    "no control": [],
    "powercc run": [str(TOP / "build/powercc"), "run", "--"],
}
LINKS: dict[str, list[str]] = {
    "A free path of 100 Gbit/s": [],
    "A bottleneck of 25 Gbit/s that never drops": ["--rate", "25G"],
    "The same with a buffer of 512 KB": ["--rate", "25G", "--buffer", "512K"],
}
LIMIT_S = 300
TCP_LISTEN = "0A"


@dataclass
class Outcome:
    gbps: float
    counters: dict[str, int]


FIGURES: dict[str, Callable[[Outcome], str]] = {
    "goodput, Gbit/s": lambda outcome: f"{outcome.gbps:.2f}",
    "mean queue, KB": lambda outcome: f"{outcome.counters['mean_queue_bytes'] / 1024:.0f}",
    "packets dropped": lambda outcome: f"{outcome.counters['drops']}",
}


def is_listening(port: int) -> bool:
    rows = (line.split() for table in Path("/proc/net").glob("tcp*")
            for line in table.read_text().splitlines())
    return any(row[1].endswith(f":{port:04X}") and row[3] == TCP_LISTEN for row in rows)


def measure(link: list[str], prefix: list[str]) -> Outcome:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    perftest = [*PERFTEST.split(), "-p", str(port)]

    with subprocess.Popen([*MODEL, "--", *perftest], stdout=subprocess.DEVNULL) as server:
        try:
            while server.poll() is None and not is_listening(port):
                time.sleep(0.02)
            client = subprocess.run([*MODEL, *link, "--stats", "--", *prefix, *perftest, "127.0.0.1"],
                                    capture_output=True, text=True, timeout=LIMIT_S, check=False)
        finally:
            server.kill()

    row = re.search(rf"^ {SIZE} +\d+ +[\d.]+ +([\d.]+)", client.stdout, re.MULTILINE)
    if client.returncode or not row:
        sys.exit(f"{PERFTEST} failed:\n{client.stdout}{client.stderr}")
    counters = {name: int(value) for name, value in re.findall(r"(\w+)=(\d+)", client.stderr)}
    return Outcome(float(row[1]), counters)


def main() -> None:
    print(f"{PERFTEST}\n"
          "Unmodified perftest, libibverbs and libmlx5 on a model NIC, in virtual time.\n"
          "The model has no PFC and no DCQCN, which a real RoCE network would use.")
    for title, link in LINKS.items():
        print(f"\n{title}:", end="", flush=True)
        print_figures(FIGURES, {name: measure(link, prefix) for name, prefix in PREFIXES.items()})
    print()


if __name__ == "__main__":
    main()
