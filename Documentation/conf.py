# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
project: str = "powercc"
highlight_language: str = "none"
html_show_copyright: bool = False
man_pages: list[tuple[str, str, str, list[str], int]] = [
    ("powercc", "powercc", "show and change the congestion control of RDMA devices", [], 8),
    ("run", "powercc-run", "pace a program's QPs on any RDMA device", [], 1),
    ("recipes", "powercc-recipes", "NCCL, MPI, Slurm and Kubernetes under powercc run", [], 7),
    ("perf", "powercc-perf", "measure goodput, fairness and latency over RDMA", [], 8),
    ("replay", "powercc-replay", "record a QP's ACKs, and run the rate law over them", [], 8),
    ("guide", "powercc-guide", "roll out, read, tune and troubleshoot powercc", [], 7),
    ("install", "powercc-install", "install, sign, upgrade and remove powercc", [], 7),
    ("settings", "powercc-settings", "settings and counters of powercc.ko", [], 7),
    ("how-it-works", "powercc-how-it-works", "what powercc.ko paces, and how", [], 7),
    ("law", "powercc-law", "the rate law and its profiles", [], 7),
    ("limits", "powercc-limits", "the largest sizes and numbers that powercc takes", [], 7),
    ("glossary", "powercc-glossary", "terms used in the manual of powercc", [], 7),
    ("config", "powercc.conf", "settings of the devices that powercc paces", [], 5),
    ("opensm", "osmpowercc", "OpenSM plugin for InfiniBand congestion control", [], 8),
    ("opensm-config", "osmpowercc.conf", "config file of the osmpowercc plugin", [], 5),
    ("fabric", "powercc-fabric", "show and change what the osmpowercc plugin does", [], 8),
]
