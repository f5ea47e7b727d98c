/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Fixed-point arithmetic that saturates and never wraps. */
#ifndef POWERCC_FIXED_H
#define POWERCC_FIXED_H

#include "types.h"

/* Ratios have 24 fraction bits, which keeps a rate within 0.001% of floating point. */
#define POWERCC_FRACTION_BITS 24
#define POWERCC_ONE (1ULL << POWERCC_FRACTION_BITS)

#define POWERCC_PERMILLE 1000

/* bytes * POWERCC_BIT_NS = bit/s * ns */
#define POWERCC_BIT_NS (8ULL * NSEC_PER_SEC)

static inline u64 powercc_min(u64 a, u64 b)
{
	return a < b ? a : b;
}

static inline u64 powercc_max(u64 a, u64 b)
{
	return a > b ? a : b;
}

static inline u64 powercc_clamp(u64 value, u64 low, u64 high)
{
	return powercc_min(powercc_max(value, low), high);
}

/* a - b, or 0 */
static inline u64 powercc_excess(u64 a, u64 b)
{
	return a > b ? a - b : 0;
}

static inline u64 powercc_div(u64 a, u64 b)
{
#ifdef __KERNEL__
	return div64_u64(a, b);
#else
	return a / b;
#endif
}

/* a * b / c through 128 bits, or U64_MAX if that does not fit. */
static inline u64 powercc_mul_div(u64 a, u64 b, u64 c)
{
#ifdef __KERNEL__
	return mul_u64_u64_shr(a, b, 64) >= c ? U64_MAX : mul_u64_u64_div_u64(a, b, c);
#else
	__uint128_t product = (__uint128_t)a * b;

	/* This saves a call into libgcc. */
	if (c && product <= U64_MAX)
		return (u64)product / c;
	return product >> 64 >= c ? U64_MAX : (u64)(product / c);
#endif
}

static inline u64 powercc_permille(u64 value, u64 permille)
{
	return powercc_mul_div(value, permille, POWERCC_PERMILLE);
}

/* The point part / whole of the way between two values. Rounding never leaves the two. */
static inline u64 powercc_blend(u64 from, u64 to, u64 part, u64 whole)
{
	if (to >= from)
		return from + powercc_mul_div(to - from, part, whole);
	return from - powercc_mul_div(from - to, part, whole);
}

/* In fixed point, of a @value from 1 on. It is straight between two powers of two. */
static inline u64 powercc_log2(u64 value)
{
	u64 zeroes = __builtin_clzll(value);

	return (62 - zeroes) * POWERCC_ONE + (value << zeroes >> (63 - POWERCC_FRACTION_BITS));
}

static inline u64 powercc_send_time_ns(u64 bytes, u64 rate_bps)
{
	return powercc_mul_div(bytes, POWERCC_BIT_NS, rate_bps);
}

static inline u64 powercc_bytes_in(u64 time_ns, u64 rate_bps)
{
	return powercc_mul_div(time_ns, rate_bps, POWERCC_BIT_NS);
}

static inline u64 powercc_rate_bps(u64 bytes, u64 time_ns)
{
	return powercc_mul_div(bytes, POWERCC_BIT_NS, time_ns);
}

#endif
