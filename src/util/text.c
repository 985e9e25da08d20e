#include "util/text.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <termios.h>
#include <unistd.h>

#define WHITE_SPACE " \t\r\n\v\f"

void text_format(char *buffer, size_t size, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(buffer, size, format, arguments);
	va_end(arguments);
}

void text_append(char *buffer, size_t size, const char *format, ...)
{
	size_t used = strlen(buffer);
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(buffer + used, size - used, format, arguments);
	va_end(arguments);
}

char *text_create(const char *format, ...)
{
	va_list arguments;
	char *text;

	va_start(arguments, format);
	if (vasprintf(&text, format, arguments) < 0)
		text = NULL;
	va_end(arguments);
	return text;
}

bool error_set(struct dconn_error *error, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	if (error)
		vsnprintf(error->text, sizeof(error->text), format, arguments);
	va_end(arguments);
	return false;
}

/* As srun --pty leaves it: a newline does not return the carriage. */
static bool is_raw_terminal(int fd)
{
	struct termios modes;

	return tcgetattr(fd, &modes) == 0 && !(modes.c_oflag & OPOST);
}

void text_blank_controls(char *text)
{
	for (unsigned char *c = (unsigned char *)text; *c; c++) {
		if (c[0] == 0xc2 && c[1] >= 0x80 && c[1] <= 0x9f)
			c[0] = c[1] = ' ';
		else if (iscntrl(*c))
			*c = ' ';
	}
}

static PRINTF_LIKE(3, 0) void write_line(FILE *stream, const char *prefix, const char *format,
					 va_list arguments)
{
	char line[4000];

	vsnprintf(line, sizeof(line), format, arguments);
	text_blank_controls(line);
	fprintf(stream, "%s%s%s\n", prefix, line, is_raw_terminal(fileno(stream)) ? "\r" : "");
	fflush(stream);
}

void say(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	write_line(stderr, "dconn: ", format, arguments);
	va_end(arguments);
}

void say_to(FILE *stream, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	write_line(stream, "", format, arguments);
	va_end(arguments);
}

char *text_trim(char *text)
{
	char *start = text + strspn(text, WHITE_SPACE);
	size_t length = strlen(start);

	while (length && strchr(WHITE_SPACE, start[length - 1]))
		start[--length] = '\0';
	return start;
}

bool text_to_number(const char *text, uint32_t least, uint32_t most, uint32_t *number)
{
	char *end;
	long long value = strtoll(text, &end, 10);

	if (end == text || end[strspn(end, WHITE_SPACE)] || value < least || value > most)
		return false;
	*number = (uint32_t)value;
	return true;
}
