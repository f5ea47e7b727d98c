/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* What libFuzzer calls. A target states its properties with assert(). */
#ifndef POWERCC_FUZZ_H
#define POWERCC_FUZZ_H

#undef NDEBUG
#include <assert.h>
#include <stdint.h>
#include <stdlib.h>

#include <util/types.h>

int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const u8 *data, size_t size);
size_t LLVMFuzzerCustomMutator(u8 *data, size_t size, size_t max_size, unsigned int seed);

/* libFuzzer's own. */
size_t LLVMFuzzerMutate(u8 *data, size_t size, size_t max_size);

static inline bool is_printable(const char *text)
{
	while (*text >= ' ' && *text <= '~')
		text++;
	return !*text;
}

#endif
