# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# Web-search flow sizes (Alizadeh et al., DCTCP, SIGCOMM 2010), as used in the PowerTCP evaluation: bytes, cumulative share
0 0.0
2000 0.0
2100 0.02
2500 0.05
6000 0.1
10000 0.15
20000 0.2
30000 0.3
50000 0.4
80000 0.53
200000 0.6
1000000 0.7
2000000 0.8
5000000 0.9
10000000 0.97
30000000 1
