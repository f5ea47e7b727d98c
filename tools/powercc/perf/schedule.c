// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <stdio.h>
#include <sys/param.h>

#include <settings/quantity.h>

#include "schedule.h"

#define OPEN_END U64_MAX

int schedule_add(struct schedule *schedule, const char *text, struct message *problem)
{
	struct span span = { 0, OPEN_END };
	char copy[64], *rest = copy;
	u64 count;

	if (snprintf(copy, sizeof(copy), "%s", text) >= (int)sizeof(copy))
		return complain(problem, "'%.40s...' is too long", text);
	if (parse_quantity(strsep(&rest, "@"), POWERCC_UNIT_NONE, 0, POWERCC_PERF_QPS_MAX, &count,
			   problem))
		return -1;
	if (rest &&
	    parse_time(strsep(&rest, "-"), 0, POWERCC_PERF_DURATION_MAX_NS, &span.from_ns, problem))
		return -1;
	if (rest && parse_time(rest, 0, POWERCC_PERF_DURATION_MAX_NS, &span.to_ns, problem))
		return -1;
	if (span.to_ns <= span.from_ns)
		return complain(problem, "'%s' does not leave after it joins", text);
	if (schedule->qps + count > POWERCC_PERF_QPS_MAX)
		return complain(problem, "more than %d QPs in all", POWERCC_PERF_QPS_MAX);

	while (count--)
		schedule->spans[schedule->qps++] = span;
	return 0;
}

int schedule_close(struct schedule *schedule, u64 duration_ns, struct message *problem)
{
	for (u32 qp = 0; qp < schedule->qps; qp++) {
		struct span *span = &schedule->spans[qp];

		if (span->to_ns == OPEN_END)
			span->to_ns = duration_ns;
		if (span->from_ns >= duration_ns || span->to_ns > duration_ns)
			return complain(problem, "QP %u does not fit in a run of %s", qp,
					format_quantity(duration_ns, POWERCC_UNIT_TIME).text);
	}
	return 0;
}

u64 schedule_next_change(const struct schedule *schedule, u64 now_ns)
{
	u64 next_ns = U64_MAX;

	for (u32 qp = 0; qp < schedule->qps; qp++) {
		const struct span *span = &schedule->spans[qp];

		if (span->from_ns > now_ns)
			next_ns = MIN(next_ns, span->from_ns);
		else if (span->to_ns > now_ns)
			next_ns = MIN(next_ns, span->to_ns);
	}
	return next_ns;
}
