// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <util/types.h>

#include "connect.h"

struct ibv_context *open_device_by_name(const char *name)
{
	struct ibv_device **devices = ibv_get_device_list(NULL), **device = devices;
	struct ibv_context *context;
	int error;

	while (device && *device && strcmp(ibv_get_device_name(*device), name) != 0)
		device++;
	context = device && *device ? ibv_open_device(*device) : NULL;
	error = device && *device ? errno : ENODEV;
	if (devices)
		ibv_free_device_list(devices);
	errno = error;
	return context;
}

int connect_reliable_qp(struct ibv_qp *qp, struct ibv_qp_attr attr)
{
	static const struct {
		enum ibv_qp_state state;
		int mask;
	} steps[] = {
		{ IBV_QPS_INIT, IBV_QP_PKEY_INDEX | IBV_QP_PORT | IBV_QP_ACCESS_FLAGS },
		{ IBV_QPS_RTR, IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN | IBV_QP_RQ_PSN |
				       IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER },
		{ IBV_QPS_RTS, IBV_QP_SQ_PSN | IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT |
				       IBV_QP_RNR_RETRY | IBV_QP_MAX_QP_RD_ATOMIC },
	};
	int error = 0;

	for (size_t i = 0; i < ARRAY_SIZE(steps) && !error; i++) {
		attr.qp_state = steps[i].state;
		error = ibv_modify_qp(qp, &attr, IBV_QP_STATE | steps[i].mask);
	}
	return error;
}
