// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <math.h>

#include "meter.h"

struct shares {
	u32 count;
	double sum;
	double squares;
};

static void add_share(struct shares *shares, u64 bytes)
{
	shares->count++;
	shares->sum += (double)bytes;
	shares->squares += (double)bytes * (double)bytes;
}

static double jain(const struct shares *shares)
{
	return shares->sum ? shares->sum * shares->sum / (shares->count * shares->squares) : NAN;
}

bool meter_sending(const struct meter *meter, u32 qp)
{
	return span_covers(meter->schedule->spans[qp], meter->interval);
}

void meter_advance(struct meter *meter, u64 to_ns, const u64 *bytes)
{
	u64 from_ns = meter->interval.to_ns;
	bool contested = true;

	meter->interval = (struct span){ from_ns, to_ns };
	for (u32 i = 0; i < meter->schedule->qps; i++)
		contested &= meter_sending(meter, i);

	for (u32 i = 0; i < meter->schedule->qps; i++) {
		struct meter_qp *qp = &meter->qps[i];

		qp->interval_bytes = bytes[i] - qp->bytes;
		qp->bytes = bytes[i];
		if (contested)
			qp->contested_bytes += qp->interval_bytes;
		if (meter_sending(meter, i)) {
			qp->sending_bytes += qp->interval_bytes;
			qp->sending_ns += to_ns - from_ns;
		}
	}
}

double meter_interval_jain(const struct meter *meter)
{
	struct shares shares = {};

	for (u32 i = 0; i < meter->schedule->qps; i++) {
		if (meter_sending(meter, i))
			add_share(&shares, meter->qps[i].interval_bytes);
	}
	return jain(&shares);
}

double meter_jain(const struct meter *meter)
{
	struct shares shares = {};

	for (u32 i = 0; i < meter->schedule->qps; i++)
		add_share(&shares, meter->qps[i].contested_bytes);
	return jain(&shares);
}

u64 goodput_bps(u64 bytes, u64 time_ns)
{
	return time_ns ? (u64)(8.0 * (double)bytes * NSEC_PER_SEC / (double)time_ns) : 0;
}
