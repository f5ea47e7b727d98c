# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
1000 0
5000 0.5
20000 1
