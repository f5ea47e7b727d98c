# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""The library's scheduler in the simulator, beside DCQCN and beside a fixed window."""

from simulator import Result, start, verdict

RATES = ["25G", "100G", "400G"]
SENDERS = [1, 16, 64]
# In packets. One size has to serve every fan-in, so the rows show each.
WINDOWS = [8, 64, 512]
VARIANTS = {
    "segments": "--pacer segments",
    "segments on DCQCN": "--pacer segments --nic dcqcn",
    "DCQCN": "--cc dcqcn",
    **{f"window of {packets} KB": f"--cc none --ack-every 1 --unacked {packets}"
       for packets in WINDOWS},
}


def arguments(rate: str, senders: int) -> str:
    """A lone sender shows what a window costs."""
    times = "--noise 2us --settle 8ms --duration 8ms"
    if senders == 1:
        return f"link --rate {rate} {times}"
    return f"incast --rate {rate} --senders {senders} {times}"


def row(name: str, result: Result, dcqcn: Result | None) -> str:
    judged = verdict({"use": result["utilization"] >= 0.9,
                      "queue": 4 * result["mean_queue_bytes"] <= dcqcn["mean_queue_bytes"],
                      "pauses": result["pauses"] <= dcqcn["pauses"]}) if dcqcn else ""
    return (f"  {name:20}{100 * result['utilization']:7.1f}%{result['mean_queue_bytes'] / 1000:11.1f}"
            f"{result['pauses']:8}{result['jain']:7.2f}  {judged}").rstrip()


def main() -> None:
    runs = {(rate, senders): {name: start(f"{arguments(rate, senders)} {options}")
                              for name, options in VARIANTS.items()}
            for rate in RATES for senders in SENDERS}
    print("\nThe library's scheduler in the simulator, with 2 us of noise")
    for (rate, senders), variants in runs.items():
        print(f"{f'{rate}, {senders}:1':22}{'use':>8}{'queue, KB':>11}{'pauses':>8}{'Jain':>7}")
        for name, run in variants.items():
            has_target = name.startswith("segments") and senders > 1
            print(row(name, run.result(), variants["DCQCN"].result() if has_target else None),
                  flush=True)


if __name__ == "__main__":
    main()
