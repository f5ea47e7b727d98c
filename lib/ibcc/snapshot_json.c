// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <stdio.h>

#include "snapshot_json.h"

#define HEX_DIGITS "0123456789abcdef"

static json_t *block_to_json(const union cc_block *block)
{
	size_t size = sizeof(block->bytes);
	char text[2 * sizeof(block->bytes)];

	while (size && !block->bytes[size - 1])
		size--;
	for (size_t i = 0; i < size; i++) {
		text[2 * i] = HEX_DIGITS[block->bytes[i] >> 4];
		text[2 * i + 1] = HEX_DIGITS[block->bytes[i] & 0xf];
	}
	return json_stringn(size ? text : "", 2 * size);
}

json_t *snapshot_to_json(const struct snapshot *snapshot, u64 key)
{
	json_t *json = json_object();
	int err = 0;

	for (int part = 0; part < PART_COUNT; part++) {
		json_t *blocks = snapshot->counts[part] ? json_array() : NULL;

		for (unsigned int number = 0; number < snapshot->counts[part]; number++) {
			union cc_block block = snapshot->blocks[part][number];

			if (part == PART_KEY)
				block.key.cc_key = cl_hton64(key);
			err |= json_array_append_new(blocks, block_to_json(&block));
		}
		if (snapshot->counts[part])
			err |= json_object_set_new(json, part_kinds[part].name, blocks);
	}
	if (!err)
		return json;
	json_decref(json);
	return NULL;
}

static int add_block(struct snapshot *snapshot, enum part part, const char *text)
{
	size_t length = text ? strlen(text) : 1;
	union cc_block block = {};

	if (length % 2 || length / 2 > part_kinds[part].size || text[strspn(text, HEX_DIGITS)] ||
	    snapshot->counts[part] == part_kinds[part].blocks_max)
		return -EINVAL;
	for (size_t i = 0; i < length; i++)
		block.bytes[i / 2] =
			block.bytes[i / 2] << 4 | strcspn(HEX_DIGITS, (char[]){ text[i], 0 });
	return snapshot_put(snapshot, part, snapshot->counts[part], &block);
}

int snapshot_from_json(struct snapshot *snapshot, const json_t *json)
{
	int err = json_is_object(json) ? 0 : -EINVAL;

	for (int part = 0; part < PART_COUNT; part++) {
		const json_t *blocks = json_object_get(json, part_kinds[part].name);

		if (blocks && !json_is_array(blocks))
			err = -EINVAL;
		for (size_t i = 0; !err && i < json_array_size(blocks); i++)
			err = add_block(snapshot, part,
					json_string_value(json_array_get(blocks, i)));
	}
	if (err)
		snapshot_free(snapshot);
	return err;
}
