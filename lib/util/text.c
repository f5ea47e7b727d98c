// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <stdarg.h>
#include <stdio.h>

#include "text.h"

int complain(struct message *message, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(message->text, sizeof(message->text), format, arguments);
	va_end(arguments);
	make_printable(message->text);
	return -1;
}

void add_item(struct message *message, const char *start, const char *separator, const char *format,
	      ...)
{
	struct message before = *message, item;
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(item.text, sizeof(item.text), format, arguments);
	va_end(arguments);
	complain(message, "%s%s%s", before.text, before.text[0] ? separator : start, item.text);
}

void make_printable(char *text)
{
	for (; *text; text++) {
		if (*text < ' ' || *text > '~')
			*text = '?';
	}
}

void make_spaces_plain(char *text)
{
	static const char *const spaces[] = { "\u00a0", "\u2007", "\u2009", "\u202f" };
	char *out = text;

	while (*text) {
		size_t length = 0;

		for (size_t i = 0; i < ARRAY_SIZE(spaces) && !isascii(*text); i++) {
			if (!strncmp(text, spaces[i], strlen(spaces[i])))
				length = strlen(spaces[i]);
		}
		*out++ = (char)(length ? ' ' : *text);
		text += length ?: 1;
	}
	*out = '\0';
}

struct message escape_name(const char *name, const char *also)
{
	struct message result = {};
	char *at = result.text;

	for (; *name && at + sizeof("\\xff") <= result.text + sizeof(result.text); name++) {
		if (*name < ' ' || *name > '~' || strchr(also, *name))
			at += sprintf(at, "\\x%02x", (u8)*name);
		else
			*at++ = *name;
	}
	return result;
}
