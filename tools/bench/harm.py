# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Ordinary traffic, which has to be about as fast with the module as without it."""

from cases import Link
from loads import (NO_QP_FAILS, Figures, Load, Row, mbps, named, percent_of_no_module,
                   times_no_module)

# Each buffer holds all that the QPs can have under way, so that no module is at its best.
_FAST = Link(50, 2, 256)
_SLOW = Link(10, 2, 256)
_FAR = Link(50, 20, 256)
_SLOW_AND_FAR = Link(10, 20, 256)
_NEAR = Link(1000, 0.1, 256)

_FIRST_SENDERS = 5


def _jitter(how: str, link: Link, base_ms: int, jitter_ms: int, options: str) -> Load:
    return Load(f"{link.mbps} Mbit/s, {base_ms} ms + up to {jitter_ms}, {how}", link, options,
                [Row("Mbit/s", mbps, percent_of_no_module(90))],
                jitter=f"{how} {base_ms * 1000} {jitter_ms * 1000}")


def _first(kb: int, link: Link, earlier_messages: int, factor: float) -> Load:
    peer = "peer in recent use" if earlier_messages else "idle path"
    return Load(f"first {kb} KB, {link.delay_ms:g} ms, {peer}", link,
                f"-s {kb * 1024} -n {_FIRST_SENDERS} -u {earlier_messages} -g 100",
                [Row("ms", named("median_ns", 1e6), times_no_module(factor), 3)],
                kind="first", senders=_FIRST_SENDERS)


def _round_mbps(figures: Figures) -> float:
    """Of the three messages that cross the bottleneck."""
    return 3 * 65536 * 8e3 / figures["mean_ns"]


_MOSTLY = percent_of_no_module(85)

GROUPS = {
    "jitter": [
        *(_jitter(how, _FAST, 1, 8, "-c -d 2 -m 2000") for how in ("batched", "ordered")),
        _jitter("unordered", _SLOW, 1, 2, "-c -s 16384 -d 2 -m 2000"),
        _jitter("unordered", _SLOW, 18, 4, "-c -t 16 -d 2 -m 4000"),
        _jitter("ordered", _SLOW, 10, 20, "-c -t 16 -d 2 -m 4000"),
        Load("4 QPs with no retries, 2 ms + up to 36", _SLOW, "-q 4 -s 4096 -y 0 -m 3000",
             [NO_QP_FAILS, Row("Mbit/s", mbps)], jitter="ordered 2000 36000"),
    ],
    "first": [
        *(_first(kb, link, 0, factor)
          for link in (_NEAR, _FAR) for kb, factor in [(4, 1.1), (64, 2.5)]),
        *(_first(kb, link, 8, 1.2) for link in (_NEAR, _FAR) for kb in (4, 64)),
    ],
    "rounds": [
        Load("all-to-all, 4 hosts, 64 KB, 10 ms gaps", _FAST, "-n 3 -g 10 -m 1000 rounds",
             [Row("ms a round", named("mean_ns", 1e6)), Row("Mbit/s", _round_mbps, _MOSTLY)],
             senders=3),
    ],
    "timeout": [
        Load("a timeout of 17 ms on a path of 20 ms", _SLOW_AND_FAR, "-c -s 16384 -t 12 -m 2000",
             [Row("Mbit/s", mbps, _MOSTLY, 2)]),
    ],
    "loss": [
        Load(f"{percent:g}% of random loss", Link(50, 2, 256, percent), "-c -d 2 -m 8000",
             [Row("Mbit/s", mbps, _MOSTLY)])
        for percent in (0.5, 2)],
}
