// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "spin.h"

int main(void)
{
	static unsigned long long turns;

	spin(&turns);
}
