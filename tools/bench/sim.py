# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""make bench-sim: adaptive beside the other controls in the simulator, held to its targets."""

import argparse
import json
import os
import subprocess
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import Any

TOP = Path(__file__).resolve().parents[2]
Result = dict[str, Any]

CONTROLS = ["adaptive", "original", "evolved", "hpcc", "dcqcn", "timely", "dctcp"]
FAN_INS = [10, 64, 96, 128, 192, 255]

LOADS = ["60%", "80%"]
WORKLOAD_CONTROLS = ["adaptive", "original", "evolved", "hpcc"]
# How far adaptive's slowdown may be above each one's.
SLOWDOWN_LIMITS = {"original": 1.03, "hpcc": 1.15}

# With the line rate in Gbit/s. The flows are sized to need HARD_CASE_S of the link.
HARD_CASES: dict[str, tuple[int, list[str]]] = {
    "100 Gbit/s": (100, []),
    "400 Gbit/s": (400, []),
    "one ACK in 20": (25, ["--ack-every=20"]),
    "1 us of noise": (25, ["--noise=1us"]),
    "lossy, 256 KB": (25, ["--lossy", "--buffer=256K"]),
}
HARD_CASE_S = 0.03

# Where adaptive is known to be weaker.
BEYOND = [
    "--senders 10 --stagger 20us",
    "--senders 64 --rate 100G",
    "--senders 255 --rate 100G",
    "--senders 64 --rate 400G",
    "--senders 1 --size 100M --rate 100G --noise 1us",
    "--senders 10 --size 100M --rate 400G --noise 1us",
    "--senders 255 --size 100K",
    "--senders 255 --size 360K --ack-every 20",
    "--senders 10 --ack-every 32",
]

_pool = ThreadPoolExecutor(len(os.sched_getaffinity(0)))


def start(scenario: str, control: str, *options: str) -> Future[Result]:
    def run() -> Result:
        command = [str(TOP / "build/powercc-sim"), scenario, "--json", "--cc", control, *options]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        if done.returncode:
            raise SystemExit(f"{' '.join(command)} failed:\n{done.stderr}")
        result: Result = json.loads(done.stdout)
        return result
    return _pool.submit(run)


def verdict(met: dict[str, bool]) -> str:
    missed = [name for name, good in met.items() if not good]
    return "MISSED: " + ", ".join(missed) if missed else "meets the targets"


def incast_verdict(senders: int, results: dict[str, Result]) -> str:
    ours = results["adaptive"]
    rival, use, jain = ("evolved", 0.97, 0.0) if senders == 10 else ("hpcc", 0.95, 0.95)
    return verdict({"queue": ours["mean_queue_bytes"] <= results[rival]["mean_queue_bytes"],
                    "use": ours["utilization"] >= use, "fairness": ours["jain"] >= jain})


def incasts() -> None:
    runs = {senders: {control: start("incast", control, f"--senders={senders}")
                      for control in CONTROLS} for senders in FAN_INS}
    print("\nIncasts\nsenders  cc        mean queue, KB  peak, KB     use   Jain")
    for senders, started in runs.items():
        results = {control: run.result() for control, run in started.items()}
        for control, result in results.items():
            note = incast_verdict(senders, results) if control == "adaptive" else ""
            print(f"{senders:7}  {control:9}{result['mean_queue_bytes'] / 1000:15.1f}"
                  f"{result['peak_queue_bytes'] / 1000:10.1f}{result['utilization']:8.1%}"
                  f"{result['jain']:7.3f}  {note}".rstrip(), flush=True)


def hard_cases() -> None:
    runs = {(name, senders, control):
            start("incast", control, f"--senders={senders}", f"--rate={gbps}G",
                  f"--size={round(gbps * 1e9 / 8 * HARD_CASE_S / senders)}", *options)
            for name, (gbps, options) in HARD_CASES.items() for senders in (10, 64)
            for control in ("adaptive", "hpcc")}
    print(f"\nIncasts of flows that need {HARD_CASE_S * 1000:g} ms of the link, start to finish\n"
          "case           senders  cc        finished     use  mean queue, KB")
    for (name, senders, control), run in runs.items():
        result = run.result()
        note = verdict({"finishing": result["finished"] == senders,
                        "use": result["utilization"] >= 0.9}) if control == "adaptive" else ""
        print(f"{name:15}{senders:7}  {control:9}{result['finished']:9}"
              f"{result['utilization']:8.1%}{result['mean_queue_bytes'] / 1000:16.1f}  {note}"
              .rstrip(), flush=True)


def beyond() -> None:
    runs = {(options, control): start("incast", control, *options.split())
            for options in BEYOND for control in ("adaptive", "evolved", "hpcc")}
    print(f"\nIncasts with no target\n{'options':52}cc        mean queue, KB     use   Jain")
    for (options, control), run in runs.items():
        result = run.result()
        print(f"{options:52}{control:9}{result['mean_queue_bytes'] / 1000:15.1f}"
              f"{result['utilization']:8.1%}{result['jain']:7.3f}", flush=True)


def print_workload(load: str, results: dict[str, Result]) -> None:
    ours = results["adaptive"]
    print(f"\nWeb search at {load} load: slowdown of {ours['flows']} flows from three seeds\n"
          f"{'':23}" + "".join(f"{control:>10}" for control in results))
    for index, sizes in enumerate(ours["classes"]):
        for figure in ("median", "p99"):
            cells = {control: result["classes"][index][f"{figure}_slowdown"]
                     for control, result in results.items()}
            note = verdict({f"{cells['adaptive'] / cells[rival] - 1:+.0%} on {rival}":
                            cells["adaptive"] <= limit * cells[rival]
                            for rival, limit in SLOWDOWN_LIMITS.items()})
            print(f"{sizes['sizes']:16}{figure:7}"
                  + "".join(f"{cell:10.2f}" for cell in cells.values()) + f"  {note}", flush=True)
    for control, result in results.items():
        if result["finished"] < result["flows"]:
            print(f"{control} finished only {result['finished']}")


def workloads() -> None:
    runs = {load: {control: start("workload", control, f"--cdf={TOP}/tools/sim/websearch.cdf",
                                  f"--load={load}", "--duration=30ms", "--runs=3")
                   for control in WORKLOAD_CONTROLS} for load in LOADS}
    for load, started in runs.items():
        print_workload(load, {control: run.result() for control, run in started.items()})


def main() -> None:
    parts = {"incasts": incasts, "hard": hard_cases, "beyond": beyond, "workloads": workloads}
    parser = argparse.ArgumentParser(prog="make bench-sim BENCH_SIM=", description=__doc__)
    parser.add_argument("--parts", nargs="+", choices=parts, default=list(parts))
    try:
        for name in parser.parse_args().parts:
            parts[name]()
    finally:
        _pool.shutdown(cancel_futures=True)


if __name__ == "__main__":
    main()
