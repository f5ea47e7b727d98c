// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <string.h>

#include "../loader/real.h"
#include "provider.h"

/* The opcodes up to and with @last. */
#define UP_TO(last) ((2U << (last)) - 1)

static const struct provider providers[] = {
	{ .name = "mlx5",
	  .no_locks = "MLX5_SINGLE_THREADED",
	  .opcodes = UP_TO(IBV_WR_SEND_WITH_INV),
	  .stamps = true },
	{ .name = "bnxt_re", .opcodes = UP_TO(IBV_WR_RDMA_READ) },
	{ .name = "irdma", .opcodes = UP_TO(IBV_WR_RDMA_READ) },
	{ .name = "ionic",
	  .opcodes = UP_TO(IBV_WR_SEND_WITH_INV),
	  .strict = true,
	  .all_extended = true },
	{ .name = "rxe",
	  .opcodes = UP_TO(IBV_WR_SEND_WITH_INV),
	  .whole_reads = true,
	  .software = true },
	{ .opcodes = UP_TO(IBV_WR_RDMA_READ), .strict = true },
};

/* The file is libNAME.so.1 or libNAME-rdmavN.so. */
const struct provider *provider_of(const struct ibv_device *device)
{
	const char *file = basename(real_provider_path(device));
	const struct provider *provider = providers;
	size_t length;

	if (!strncmp(file, "lib", strlen("lib")))
		file += strlen("lib");
	length = strcspn(file, ".-");
	while (provider->name &&
	       (strlen(provider->name) != length || strncmp(provider->name, file, length) != 0))
		provider++;
	return provider;
}
