# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""The targets for incasts on the reference link, and the incasts of fresh and of reused QPs."""

from cases import REFERENCE
from loads import Load, Row, at_least, at_most, mbps, named, under

GOODPUT_MBPS = at_least(45)
DROPPED_PERCENT = under(1)
JAIN = at_least(0.95)
# In packets, by the number of QPs.
MEAN_QUEUE = {10: at_most(8), 64: at_most(20)}


def _incast(qps: int, senders: int, reused: bool) -> Load:
    # Each host sends at least 1 MB alone.
    alone = 2 * reused
    hosts = "1 host" if senders == 1 else f"{senders} hosts"
    return Load(f"{qps} {'reused' if reused else 'fresh'} QPs, {hosts}", REFERENCE.link,
                f"-q {qps} -n {senders} -d 4 -u {alone} -w 1000 -m 2000",
                [Row("Mbit/s", mbps, GOODPUT_MBPS),
                 Row("% dropped", named("dropped_percent"), DROPPED_PERCENT, 2),
                 Row("Jain", named("jain"), JAIN, 3),
                 Row("packets queued", named("mean_queue"), MEAN_QUEUE[qps])],
                kind="incast", senders=senders)


GROUPS = {
    "incast": [_incast(qps, senders, reused)
               for qps, senders in [(10, 1), (64, 1), (64, 8)] for reused in (False, True)],
}
