// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The traffic class that a QP gets, for "powercc run dscp=N". */
#include "case.h"

/* DSCP 10, and ECT(0). */
#define OWN_CLASS (10 << 2 | 2)

static void traffic_class(void)
{
	struct ibv_qp *qp = create_qp(&sender, (struct shape){ .depth = 4 });
	struct ibv_qp_attr attr = {
		.qp_state = IBV_QPS_INIT,
		.port_num = sender.port,
		.path_mtu = IBV_MTU_1024,
		.ah_attr = { .grh = { .dgid = receiver.gid.gid,
				      .sgid_index = sender.gid.gid_index,
				      .traffic_class = OWN_CLASS },
			     .is_global = true,
			     .port_num = sender.port },
	};
	struct ibv_qp_init_attr init;

	MUST(!ibv_modify_qp(qp, &attr,
			    IBV_QP_STATE | IBV_QP_PKEY_INDEX | IBV_QP_PORT | IBV_QP_ACCESS_FLAGS));
	attr.qp_state = IBV_QPS_RTR;
	MUST(!ibv_modify_qp(qp, &attr,
			    IBV_QP_STATE | IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN |
				    IBV_QP_RQ_PSN | IBV_QP_MAX_DEST_RD_ATOMIC |
				    IBV_QP_MIN_RNR_TIMER));
	MUST(attr.ah_attr.grh.traffic_class == OWN_CLASS);

	MUST(!ibv_query_qp(qp, &attr, IBV_QP_AV, &init));
	printf("dscp %u ecn %u\n", attr.ah_attr.grh.traffic_class >> 2,
	       attr.ah_attr.grh.traffic_class & 3);
	MUST(!ibv_destroy_qp(qp));
}

static int (*query_real_port)(struct ibv_context *context, u8 port, struct ibv_port_attr *attr,
			      size_t size);

static int query_infiniband_port(struct ibv_context *context, u8 port, struct ibv_port_attr *attr,
				 size_t size)
{
	int error = query_real_port(context, port, attr, size);

	attr->link_layer = IBV_LINK_LAYER_INFINIBAND;
	return error;
}

/* Neither the model NIC nor Soft-RoCE has such a port, so this one only says that it is. */
static void traffic_class_on_infiniband(void)
{
	struct verbs_context *context = verbs_get_ctx(sender.context);

	query_real_port = context->query_port;
	context->query_port = query_infiniband_port;
	traffic_class();
	traffic_class();
}

const struct test_case class_cases[] = {
	CASE(traffic_class),
	CASE(traffic_class_on_infiniband),
	{},
};
