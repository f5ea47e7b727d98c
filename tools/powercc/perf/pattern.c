// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <endian.h>

#include "pattern.h"

/* 2^64 over the golden ratio. It is odd, so its multiples do not repeat. */
#define STEP 0x9e3779b97f4a7c15ULL

static u64 scramble(u64 value)
{
	value = (value ^ value >> 32) * STEP;
	return value ^ value >> 29;
}

u64 pattern_key(u64 token, u32 stream, u64 message)
{
	return scramble(scramble(token + stream) + message);
}

static u64 word_at(u64 key, size_t offset)
{
	return key + offset / sizeof(u64) * STEP;
}

static u8 byte_at(u64 key, size_t offset)
{
	return word_at(key, offset) >> offset % sizeof(u64) * 8;
}

void pattern_fill(u8 *bytes, size_t length, u64 key)
{
	size_t offset = 0;

	for (; offset + sizeof(u64) <= length; offset += sizeof(u64)) {
		u64 word = htole64(word_at(key, offset));

		memcpy(bytes + offset, &word, sizeof(word));
	}
	for (; offset < length; offset++)
		bytes[offset] = byte_at(key, offset);
}

int pattern_check(const u8 *bytes, size_t length, u64 key, struct message *problem)
{
	size_t offset = 0;

	for (; offset + sizeof(u64) <= length; offset += sizeof(u64)) {
		u64 word;

		memcpy(&word, bytes + offset, sizeof(word));
		if (le64toh(word) != word_at(key, offset))
			break;
	}
	for (; offset < length; offset++) {
		if (bytes[offset] != byte_at(key, offset))
			return complain(problem, "corrupt byte at offset %zu: 0x%02x, not 0x%02x",
					offset, bytes[offset], byte_at(key, offset));
	}
	return 0;
}
