# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
project: str = "powercc"
highlight_language: str = "none"
html_show_copyright: bool = False
