# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""make bench-sim: adaptive beside the other controls in the simulator, held to its targets."""

import argparse
from collections.abc import Callable
from concurrent.futures import Future

from simulator import Result, pool, start, verdict

# HPCC's step and lowest rate. The first are the PowerTCP authors', which suit few flows.
HPCC_SETTINGS = [("50M", "100M"), ("20M", "40M"), ("5M", "10M"), ("2M", "5M")]

ENDLESS = "--stagger 1ms --settle 20ms --duration 10ms"
ENDLESS_SENDERS = [2, 10, 32, 64, 128, 255]
ENDLESS_CONTROLS = ["adaptive", "swift", "nscc", "original", "evolved", "dcqcn", "timely", "dctcp",
                    "none"]
USE_MIN, JAIN_MIN = 0.95, 0.9
QUEUE_MAX_BYTES = {64: 15_000, 255: 60_000}

BURSTS = "--size 64K --rounds 5 --gap 1ms"
BURST_SENDERS = [8, 16, 64, 128, 255]
BURST_TIME_MAX = 1.15

HARD_CASES = ["--noise 2us", "--pacer rates --change 50us"]
HARD_SENDERS = [2, 10, 64, 255]
HARD_USE_MIN, HARD_JAIN_MIN = 0.9, 0.85

WEB_SEARCH = "workload --cdf tools/sim/websearch.cdf --load 60% --duration 30ms --runs 3"
SLOWDOWN_MAX = 2

# In one rack, and then across racks, where other flows load the two ECMP paths unevenly.
SHARING_CASES = ["--senders 1 --qps 64", "--senders 8 --qps 8", "--senders 30 --qps 32",
                 *(f"--all-racks --senders {senders} --qps 16 --background {flows}"
                   for senders, flows in ((1, 8), (1, 14), (4, 14), (64, 14)))]
SHARING_SEEDS = [1, 2, 3]

QUEUE_HEADER = "cc              mean queue, KB  peak, KB     use   Jain"


def start_hpcc(arguments: str) -> list[Future[Result]]:
    return [start(f"{arguments} --cc hpcc --hpcc-step {step} --hpcc-min-rate {lowest}")
            for step, lowest in HPCC_SETTINGS]


def best(runs: list[Future[Result]], cost: Callable[[Result], tuple[float, ...]]) -> Result:
    return min((run.result() for run in runs), key=cost)


def name_of(result: Result) -> str:
    """HPCC's has its step."""
    if result["cc"] == "hpcc":
        return f"hpcc {result['settings']['step_bps'] / 1e6:g}M"
    return str(result["cc"])


def queue_row(result: Result, note: str = "") -> str:
    return (f"{name_of(result):15}{result['mean_queue_bytes'] / 1000:15.1f}"
            f"{result['peak_queue_bytes'] / 1000:10.1f}{result['utilization']:8.1%}"
            f"{result['jain']:7.3f}  {note}").rstrip()


def endless_cost(result: Result) -> tuple[float, ...]:
    """The shortest queue of those that come nearest to adaptive's other targets."""
    return (max(USE_MIN - result["utilization"], 0) + max(JAIN_MIN - result["jain"], 0),
            result["mean_queue_bytes"])


def endless_verdict(senders: int, results: dict[str, Result]) -> str:
    ours = results["adaptive"]
    queue = ours["mean_queue_bytes"]
    return verdict({"use": ours["utilization"] >= USE_MIN, "fairness": ours["jain"] >= JAIN_MIN,
                    "queue": queue <= QUEUE_MAX_BYTES.get(senders, queue),
                    "Swift's queue": queue <= results["swift"]["mean_queue_bytes"],
                    "NSCC's queue": queue <= results["nscc"]["mean_queue_bytes"]})


def endless() -> None:
    cases = {senders: f"incast --senders {senders} {ENDLESS}" for senders in ENDLESS_SENDERS}
    runs = {senders: ({control: start(f"{case} --cc {control}") for control in ENDLESS_CONTROLS},
                      start_hpcc(case)) for senders, case in cases.items()}
    print(f"\nEndless incasts: {ENDLESS}\nsenders  {QUEUE_HEADER}")
    for senders, (started, hpcc) in runs.items():
        results = {control: run.result() for control, run in started.items()}
        for result in (*results.values(), best(hpcc, endless_cost)):
            note = endless_verdict(senders, results) if result["cc"] == "adaptive" else ""
            print(f"{senders:7}  {queue_row(result, note)}", flush=True)


def burst_ms(result: Result, reused: bool) -> float:
    """The first round's time, or the mean of the others'."""
    times: list[int] = result["round_times_ns"]
    if len(times) < result["rounds"]:
        return float("inf")
    times = times[1:] if reused else times[:1]
    return sum(times) / len(times) / 1e6


def print_burst(senders: int, reused: bool, others: list[Future[Result]],
                hpcc_runs: list[Future[Result]]) -> None:
    hpcc = best(hpcc_runs, lambda result: (burst_ms(result, reused),))
    times = [burst_ms(run.result(), reused) for run in others]
    share = times[0] / burst_ms(hpcc, reused)
    print(f"{senders:7}  {'reused' if reused else 'fresh':6}"
          + "".join(f"{time:10.3f}" for time in (*times, burst_ms(hpcc, reused)))
          + f"  {name_of(hpcc):9}{share - 1:+7.0%}  {verdict({'time': share <= BURST_TIME_MAX})}",
          flush=True)


def bursts() -> None:
    controls = ["adaptive", "swift", "nscc", "none"]
    cases = {senders: f"incast --senders {senders} {BURSTS}" for senders in BURST_SENDERS}
    runs = {senders: ([start(f"{case} --cc {control}") for control in controls], start_hpcc(case))
            for senders, case in cases.items()}
    print(f"\nBursts, in ms until the last ends: {BURSTS}\nsenders  QPs   "
          + "".join(f"{control:>10}" for control in (*controls, "hpcc")))
    for senders, (others, hpcc) in runs.items():
        for reused in (False, True):
            print_burst(senders, reused, others, hpcc)


def hard() -> None:
    runs = {(case, senders): start(f"incast --senders {senders} {ENDLESS} {case}")
            for case in HARD_CASES for senders in HARD_SENDERS}
    print(f"\nEndless incasts with noise, and through a driver\n{'':29}senders  {QUEUE_HEADER}")
    for (case, senders), run in runs.items():
        result = run.result()
        note = verdict({"use": result["utilization"] >= HARD_USE_MIN,
                        "fairness": result["jain"] >= HARD_JAIN_MIN})
        print(f"{case:29}{senders:7}  {queue_row(result, note)}", flush=True)


def web_search() -> None:
    runs = [start(f"{WEB_SEARCH} --cc {control}")
            for control in ("adaptive", "original", "swift", "nscc")]
    hpcc = best(start_hpcc(WEB_SEARCH),
                lambda result: (sum(sizes["median_slowdown"] for sizes in result["classes"]),))
    results = [*(run.result() for run in runs), hpcc]
    print(f"\nWeb search at 60% load: slowdown of {hpcc['flows']} flows from three seeds\n{'':23}"
          + "".join(f"{name_of(result):>10}" for result in results))
    for index, sizes in enumerate(hpcc["classes"]):
        for figure in ("median", "p99"):
            cells = [result["classes"][index][f"{figure}_slowdown"] for result in results]
            note = verdict({"slowdown": cells[0] <= SLOWDOWN_MAX * cells[-1]})
            print(f"{sizes['sizes']:16}{figure:7}" + "".join(f"{cell:10.2f}" for cell in cells)
                  + (f"  {note}" if figure == "median" else ""), flush=True)
    for result in results:
        if result["finished"] < result["flows"]:
            print(f"{result['cc']} finished only {result['finished']}")


def sharing() -> None:
    runs = {(case, rate): [start(f"incast {case} {ENDLESS} --seed {seed} {flag}")
                           for seed in SHARING_SEEDS]
            for case in SHARING_CASES
            for rate, flag in (("peer", ""), ("QP", "--separate-peers"))}
    print(f"\nOne rate for each peer, or for each QP: means of {len(SHARING_SEEDS)} seeds\n{'':53}"
          "rate by  queue, KB  in hosts     use   Jain  other flows, Gbit/s")
    for (case, rate), started in runs.items():
        mean = {key: sum(run.result()[key] for run in started) / len(started)
                for key in ("mean_queue_bytes", "mean_host_queue_bytes", "utilization", "jain",
                            "background_bps")}
        print(f"{case:53}{rate:7}{mean['mean_queue_bytes'] / 1000:11.1f}"
              f"{mean['mean_host_queue_bytes'] / 1000:10.1f}{mean['utilization']:8.1%}"
              f"{mean['jain']:7.3f}{mean['background_bps'] / 1e9:21.1f}", flush=True)


def main() -> None:
    parts = {"endless": endless, "bursts": bursts, "hard": hard, "sharing": sharing,
             "web-search": web_search}
    parser = argparse.ArgumentParser(prog="make bench-sim BENCH_SIM=", description=__doc__)
    parser.add_argument("--parts", nargs="+", choices=parts, default=list(parts))
    try:
        for name in parser.parse_args().parts:
            parts[name]()
    finally:
        pool.shutdown(cancel_futures=True)


if __name__ == "__main__":
    main()
