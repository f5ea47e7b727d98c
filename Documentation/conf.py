# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
project: str = "powercc"
highlight_language: str = "none"
html_show_copyright: bool = False
man_pages: list[tuple[str, str, str, list[str], int]] = [
    ("powercc", "powercc", "show and change the congestion control of RDMA devices", [], 8),
    ("perf", "powercc-perf", "measure goodput, fairness and latency over RDMA", [], 8),
    ("config", "powercc.conf", "settings of the devices that powercc paces", [], 5),
    ("opensm", "osmpowercc", "OpenSM plugin for InfiniBand congestion control", [], 8),
    ("opensm-config", "osmpowercc.conf", "config file of the osmpowercc plugin", [], 5),
    ("fabric", "powercc-fabric", "show what the osmpowercc plugin has found", [], 8),
]
