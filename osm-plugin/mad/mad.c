// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <pthread.h>
#include <stdlib.h>

#include "../opensm.h"
#include "doorbell.h"
#include "mad.h"
#include <ibcc/wire.h>
#include <util/clock.h>

/* The wait for a reply beyond OpenSM's own timeouts, which its receiver may report late. */
#define POWERCC_MAD_MARGIN_NS (500ULL * NSEC_PER_MSEC)

#define PERF_CLASS_VERSION 1

/* OpenSM's own transaction IDs count up from near zero, and it matches only the low 32 bits. */
#define TRANSACTION_ID_BASE 0x80000000U

/* The plugin's thread frees both MADs, and only once OpenSM is done with them. */
struct slot {
	osm_madw_t *request; /* NULL while the slot is free */
	osm_madw_t *reply;
	bool ended;
	u64 deadline;
};

struct mad_channel {
	osm_opensm_t *osm;
	osm_bind_handle_t bind;
	osm_bind_handle_t counters_bind; /* invalid until the first Get of a counter */
	sem_t *doorbell;
	u64 reply_timeout_ns;
	u32 transactions;

	/*
	 * Guards what OpenSM's callbacks touch: the notices, the orphans, and the slots' request,
	 * reply and ended. They come with the vendor layer's locks held, so it is never held
	 * around a call that takes those.
	 */
	pthread_mutex_t lock;
	struct slot slots[POWERCC_MADS_MAX];
	struct mad_notice notices[POWERCC_NOTICE_BACKLOG];
	unsigned int notice_count;

	/*
	 * Overdue requests that OpenSM's receiver has taken from its table. Either it is held up
	 * on its way to a callback, or the reply was for another attribute and there will be none.
	 */
	cl_qlist_t orphans;
};

static void release(struct mad_channel *channel, osm_madw_t *wrapper)
{
	if (wrapper)
		osm_mad_pool_put(&channel->osm->mad_pool, wrapper);
}

static void end_request(struct mad_channel *channel, const osm_madw_t *request, osm_madw_t *reply)
{
	pthread_mutex_lock(&channel->lock);
	for (struct slot *slot = channel->slots; slot < channel->slots + POWERCC_MADS_MAX; slot++) {
		if (slot->request == request) {
			slot->reply = reply;
			slot->ended = true;
			reply = NULL;
			break;
		}
	}
	pthread_mutex_unlock(&channel->lock);
	release(channel, reply);
	sem_post(channel->doorbell);
}

static void release_orphans(struct mad_channel *channel)
{
	pthread_mutex_lock(&channel->lock);
	while (!cl_is_qlist_empty(&channel->orphans))
		release(channel, (osm_madw_t *)cl_qlist_remove_head(&channel->orphans));
	pthread_mutex_unlock(&channel->lock);
}

static bool is_key_violation(const osm_madw_t *wrapper)
{
	const ib_cc_mad_t *mad = osm_madw_get_cc_mad_ptr(wrapper);
	const ib_mad_notice_attr_t *notice = ib_cc_mad_get_mgt_data_ptr(mad);

	return wrapper->mad_size >= sizeof(*mad) && mad->header.method == IB_MAD_METHOD_TRAP &&
	       mad->header.attr_id == IB_MAD_ATTR_NOTICE && ib_notice_is_generic(notice) &&
	       notice->g_or_v.generic.trap_num == TRAP_KEY_VIOLATION;
}

static void queue_notice(struct mad_channel *channel, const osm_madw_t *wrapper)
{
	pthread_mutex_lock(&channel->lock);
	if (channel->notice_count < POWERCC_NOTICE_BACKLOG)
		channel->notices[channel->notice_count++] =
			(struct mad_notice){ cl_ntoh16(wrapper->mad_addr.dest_lid),
					     *osm_madw_get_cc_mad_ptr(wrapper) };
	pthread_mutex_unlock(&channel->lock);
	sem_post(channel->doorbell);
}

static void on_receive(osm_madw_t *wrapper, void *channel, osm_madw_t *request)
{
	if (request) {
		end_request(channel, request, wrapper);
	} else {
		if (is_key_violation(wrapper))
			queue_notice(channel, wrapper);
		release(channel, wrapper);
	}
	/* There is one receiver, and it is done with whatever it took before. */
	release_orphans(channel);
}

static void on_send_error(void *channel, osm_madw_t *request)
{
	end_request(channel, request, NULL);
}

static osm_bind_info_t bind_info(const osm_opensm_t *osm, u8 class)
{
	return (osm_bind_info_t){
		.port_guid = osm->subn.sm_port_guid,
		.mad_class = class,
		.class_version = class == IB_MCLASS_CC ? CC_CLASS_VERSION : PERF_CLASS_VERSION,
		.is_trap_processor = class == IB_MCLASS_CC,
		.recv_q_size = OSM_SM_DEFAULT_QP1_RCV_SIZE,
		.send_q_size = OSM_SM_DEFAULT_QP1_SEND_SIZE,
		.timeout = osm->subn.opt.transaction_timeout ?: OSM_DEFAULT_TRANS_TIMEOUT_MILLISEC,
		.retries = osm->subn.opt.transaction_retries ?: OSM_DEFAULT_RETRY_COUNT,
	};
}

static osm_bind_handle_t bind_class(struct mad_channel *channel, osm_bind_info_t info)
{
	return osm_vendor_bind(channel->osm->p_vendor, &info, &channel->osm->mad_pool, on_receive,
			       on_send_error, channel);
}

struct mad_channel *mad_open(struct osm_opensm *osm, sem_t *doorbell)
{
	struct mad_channel *channel = calloc(1, sizeof(*channel));
	osm_bind_info_t info = bind_info(osm, IB_MCLASS_CC);

	if (!channel)
		return NULL;
	channel->osm = osm;
	channel->doorbell = doorbell;
	channel->reply_timeout_ns =
		info.timeout * NSEC_PER_MSEC * (info.retries + 1) + POWERCC_MAD_MARGIN_NS;
	pthread_mutex_init(&channel->lock, NULL);
	cl_qlist_init(&channel->orphans);

	channel->bind = bind_class(channel, info);
	if (channel->bind != OSM_BIND_INVALID_HANDLE)
		return channel;
	mad_close(channel);
	return NULL;
}

void mad_close(struct mad_channel *channel)
{
	if (!channel)
		return;
	mad_drain(channel);
	/* Returns when no callback runs any more. */
	if (channel->bind != OSM_BIND_INVALID_HANDLE)
		osm_vendor_unbind(channel->bind);
	if (channel->counters_bind != OSM_BIND_INVALID_HANDLE)
		osm_vendor_unbind(channel->counters_bind);
	/* The receiver reads a request right after it has taken it, and then only passes it on. */
	if (!cl_is_qlist_empty(&channel->orphans))
		cl_thread_suspend(POWERCC_MAD_MARGIN_NS / NSEC_PER_MSEC);
	release_orphans(channel);
	pthread_mutex_destroy(&channel->lock);
	free(channel);
}

static osm_bind_handle_t bind_for(struct mad_channel *channel, const osm_bind_info_t *info)
{
	if (info->mad_class == IB_MCLASS_CC)
		return channel->bind;
	if (channel->counters_bind == OSM_BIND_INVALID_HANDLE)
		channel->counters_bind = bind_class(channel, *info);
	return channel->counters_bind;
}

static osm_madw_t *wrap(struct mad_channel *channel, osm_bind_handle_t bind, struct mad_route route,
			const ib_cc_mad_t *mad)
{
	const osm_mad_addr_t address = {
		.dest_lid = cl_hton16(route.lid),
		.addr_type.gsi = { .remote_qp = cl_hton32(route.qp),
				   .remote_qkey = IB_QP1_WELL_KNOWN_Q_KEY,
				   .service_level = route.sl },
	};
	osm_madw_t *wrapper = NULL;

	if (bind != OSM_BIND_INVALID_HANDLE)
		wrapper = osm_mad_pool_get(&channel->osm->mad_pool, bind, sizeof(*mad), &address);
	if (wrapper)
		*osm_madw_get_cc_mad_ptr(wrapper) = *mad;
	return wrapper;
}

void mad_send(struct mad_channel *channel, unsigned int slot, struct mad_route route,
	      const ib_cc_mad_t *request)
{
	osm_bind_info_t info = bind_info(channel->osm, request->header.mgmt_class ?: IB_MCLASS_CC);
	osm_bind_handle_t bind = bind_for(channel, &info);
	osm_madw_t *wrapper = wrap(channel, bind, route, request);
	ib_mad_t *header;

	pthread_mutex_lock(&channel->lock);
	channel->slots[slot] = (struct slot){
		.request = wrapper,
		.ended = !wrapper,
		.deadline = clock_ns() + channel->reply_timeout_ns,
	};
	pthread_mutex_unlock(&channel->lock);
	if (!wrapper)
		return;

	header = osm_madw_get_mad_ptr(wrapper);
	header->base_ver = 1;
	header->mgmt_class = info.mad_class;
	header->class_ver = info.class_version;
	header->trans_id = cl_hton64(TRANSACTION_ID_BASE | channel->transactions++);
	wrapper->resp_expected = TRUE;
	/* A failure reaches on_send_error(). */
	osm_vendor_send(bind, wrapper, TRUE);
}

/* The vendor layer has no call for this, and would keep the request until its table overflows. */
static bool withdraw(osm_vendor_t *vendor, const osm_madw_t *request)
{
	bool found = false;

	pthread_mutex_lock(&vendor->match_tbl_mutex);
	for (int i = 0; i < vendor->mtbl.max && !found; i++) {
		umad_match_t *match = &vendor->mtbl.tbl[i];

		found = match->tid && match->v == request;
		if (found)
			*match = (umad_match_t){};
	}
	pthread_mutex_unlock(&vendor->match_tbl_mutex);
	return found;
}

static enum mad_outcome read_reply(const osm_madw_t *wrapper, ib_cc_mad_t *reply)
{
	ib_net16_t status;

	if (!wrapper)
		return MAD_UNANSWERED;
	if (wrapper->mad_size < sizeof(*reply))
		return MAD_MALFORMED;

	*reply = *osm_madw_get_cc_mad_ptr(wrapper);
	status = reply->header.status;
	if (reply->header.method != IB_MAD_METHOD_GET_RESP)
		return MAD_MALFORMED;
	if (status & IB_MAD_STATUS_BUSY)
		return MAD_BUSY;
	if (status == IB_MAD_STATUS_REDIRECT)
		return MAD_REDIRECTED;

	/* The invalid-field bits are one code, not flags. */
	switch (status & IB_MAD_STATUS_INVALID_FIELD) {
	case IB_MAD_STATUS_UNSUP_CLASS_VER:
	case IB_MAD_STATUS_UNSUP_METHOD:
	case IB_MAD_STATUS_UNSUP_METHOD_ATTR:
		return MAD_UNSUPPORTED;
	default:
		return status ? MAD_REFUSED : MAD_ANSWERED;
	}
}

enum mad_outcome mad_collect(struct mad_channel *channel, unsigned int index, ib_cc_mad_t *reply)
{
	struct slot *slot = &channel->slots[index];
	enum mad_outcome outcome;
	struct slot taken;
	bool ended, withdrawn;

	pthread_mutex_lock(&channel->lock);
	ended = slot->ended;
	pthread_mutex_unlock(&channel->lock);
	if (!ended && clock_ns() < slot->deadline)
		return MAD_IN_FLIGHT;
	withdrawn = !ended && withdraw(channel->osm->p_vendor, slot->request);

	pthread_mutex_lock(&channel->lock);
	taken = *slot;
	*slot = (struct slot){};
	if (!taken.ended && !withdrawn) {
		cl_qlist_insert_tail(&channel->orphans, &taken.request->list_item);
		taken.request = NULL;
	}
	pthread_mutex_unlock(&channel->lock);

	outcome = read_reply(taken.reply, reply);
	release(channel, taken.reply);
	release(channel, taken.request);
	return outcome;
}

void mad_drain(struct mad_channel *channel)
{
	ib_cc_mad_t reply;
	bool waiting;

	do {
		waiting = false;
		for (unsigned int slot = 0; slot < POWERCC_MADS_MAX; slot++) {
			if (channel->slots[slot].request)
				waiting |= mad_collect(channel, slot, &reply) == MAD_IN_FLIGHT;
		}
		if (waiting)
			wait_for_ring(channel->doorbell);
	} while (waiting);
}

bool mad_next_notice(struct mad_channel *channel, struct mad_notice *notice)
{
	bool found;

	pthread_mutex_lock(&channel->lock);
	found = channel->notice_count;
	if (found)
		*notice = channel->notices[--channel->notice_count];
	pthread_mutex_unlock(&channel->lock);
	return found;
}

void mad_repress(struct mad_channel *channel, const struct mad_notice *notice, u64 key)
{
	ib_cc_mad_t repress = notice->mad;
	osm_madw_t *wrapper;

	repress.header.method = IB_MAD_METHOD_TRAP_REPRESS;
	repress.cc_key = cl_hton64(key);
	wrapper = wrap(channel, channel->bind, (struct mad_route){ .lid = notice->lid, .qp = 1 },
		       &repress);
	/* OpenSM frees a MAD that expects no reply. */
	if (wrapper)
		osm_vendor_send(channel->bind, wrapper, FALSE);
}
