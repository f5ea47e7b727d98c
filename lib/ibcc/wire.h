/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The constants of Annex A10 that iba/ib_types.h describes but does not name. */
#ifndef POWERCC_IBCC_WIRE_H
#define POWERCC_IBCC_WIRE_H

#include <iba/ib_types.h>

#define CC_CLASS_VERSION 2

/* The unit of timers and time stamps. */
#define CC_TICK_NS 1024

#define CLASS_SENDS_TRAPS CL_HTON16(0x0001)
#define CLASS_ENHANCED_PORT0 CL_HTON16(0x0100)

#define INFO_CREDIT_STARVATION 0x01

#define KEY_PROTECTED CL_HTON16(0x8000)
#define TRAP_KEY_VIOLATION 0

#define SWITCH_CONTROLS_VICTIM_MASK 0x01
#define SWITCH_CONTROLS_THRESHOLD 0x04
#define SWITCH_CONTROLS_MARKING_RATE 0x10
#define SWITCH_CONTROLS_STARVATION 0x0a /* the credit mask, and the threshold with its delay */
#define SWITCH_CONTROLS_ALL 0x1f

#define ELEMENT_VALID 0x80
#define ELEMENT_CREDIT_STARVATION 0x40

#define LOG_TYPE_SWITCH 1
#define LOG_TYPE_CA 2

#endif
