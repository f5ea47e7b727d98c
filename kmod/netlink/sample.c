// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* A recorded flow's events, from which its law can be run again elsewhere. */
#include "family.h"

/* Enough for every event but POWERCC_EVENT_STATE. */
#define SAMPLE_BYTES 320

struct sample {
	const struct powercc_flow *flow;
	enum powercc_event event;
	const struct powercc_ack *ack;
};

static int put_u64(struct sk_buff *skb, int type, u64 value)
{
	return nla_put_u64_64bit(skb, type, value, POWERCC_A_SAMPLE_PAD);
}

static int put_state(struct sk_buff *skb, const struct powercc_flow *flow)
{
	const struct powercc_law_state state = powercc_law_save(flow->control->law);

	for (int id = 0; id < POWERCC_LAW_FIELD_COUNT; id++) {
		struct nlattr *nest = nla_nest_start(skb, POWERCC_A_SAMPLE_FIELD);

		if (!nest ||
		    nla_put_string(skb, POWERCC_A_FIELD_NAME, powercc_law_fields[id].name) ||
		    nla_put_u64_64bit(skb, POWERCC_A_FIELD_VALUE, state.by_id[id],
				      POWERCC_A_FIELD_PAD))
			return -EMSGSIZE;
		nla_nest_end(skb, nest);
	}
	return powercc_nl_put_table(skb, POWERCC_A_SAMPLE_SETTINGS, flow->control->params->by_id,
				    NULL, POWERCC_SETTING_COUNT);
}

static int fill_sample(struct sk_buff *skb, void *object)
{
	const struct sample *sample = object;
	const struct powercc_flow *flow = sample->flow;
	const struct powercc_law *law = flow->control->law;
	const struct powercc_ack *ack = sample->ack;

	if (nla_put_u32(skb, POWERCC_A_SAMPLE_DEV_ID, flow->dev->id) ||
	    put_u64(skb, POWERCC_A_SAMPLE_FLOW_ID, flow->id) ||
	    nla_put_u32(skb, POWERCC_A_SAMPLE_NUMBER, flow->samples) ||
	    nla_put_u32(skb, POWERCC_A_SAMPLE_EVENT, sample->event) ||
	    put_u64(skb, POWERCC_A_SAMPLE_TIME_NS, ack->now_ns) ||
	    put_u64(skb, POWERCC_A_SAMPLE_RTT_NS, ack->rtt_ns) ||
	    put_u64(skb, POWERCC_A_SAMPLE_ACK_SEQ, ack->ack_seq) ||
	    put_u64(skb, POWERCC_A_SAMPLE_SND_NXT, ack->snd_nxt) ||
	    put_u64(skb, POWERCC_A_SAMPLE_STEP_NS, ack->step_ns) ||
	    put_u64(skb, POWERCC_A_SAMPLE_BYTES, ack->bytes) ||
	    nla_put_u32(skb, POWERCC_A_SAMPLE_QPS, ack->qps) ||
	    (ack->ecn && nla_put_flag(skb, POWERCC_A_SAMPLE_ECN)) ||
	    (ack->app_limited && nla_put_flag(skb, POWERCC_A_SAMPLE_APP_LIMITED)) ||
	    put_u64(skb, POWERCC_A_SAMPLE_BASE_RTT_NS, law->base_rtt_ns) ||
	    put_u64(skb, POWERCC_A_SAMPLE_POWER, law->power) ||
	    put_u64(skb, POWERCC_A_SAMPLE_RATE_BPS, law->rate_bps) ||
	    put_u64(skb, POWERCC_A_SAMPLE_COMMITTED_BPS, law->committed_bps))
		return -EMSGSIZE;
	return sample->event == POWERCC_EVENT_STATE ? put_state(skb, flow) : 0;
}

bool powercc_nl_sample(const struct powercc_flow *flow, enum powercc_event event,
		       const struct powercc_ack *ack)
{
	size_t size = event == POWERCC_EVENT_STATE ? GENLMSG_DEFAULT_SIZE : SAMPLE_BYTES;
	struct sample sample = { .flow = flow, .event = event, .ack = ack };

	return powercc_nl_multicast(POWERCC_NL_SAMPLES, POWERCC_CMD_SAMPLE_NTF, size, GFP_ATOMIC,
				    fill_sample, &sample);
}
