#include "util/log.h"

#include <errno.h>
#include <stdarg.h>
#include <stdatomic.h>

#include "util/text.h"

static _Atomic(enum verbosity) current_level;
static _Atomic(log_sink_fn *) current_sink;
static _Thread_local const char *thread_name;

void log_set_up(enum verbosity level, log_sink_fn *sink)
{
	current_level = level;
	current_sink = sink;
}

void log_name_thread(const char *name)
{
	thread_name = name;
}

bool log_is_on(enum verbosity level)
{
	return level <= current_level && current_sink;
}

void log_write(enum verbosity level, const char *format, ...)
{
	log_sink_fn *const sink = current_sink;
	const int saved_errno = errno;
	char text[LOG_TEXT_SIZE] = "";
	va_list arguments;
	size_t used;

	if (thread_name)
		text_format(text, sizeof(text), "%s: ", thread_name);
	used = strlen(text);
	va_start(arguments, format);
	vsnprintf(text + used, sizeof(text) - used, format, arguments);
	va_end(arguments);
	text_blank_controls(text);
	if (sink)
		sink(level, text);
	errno = saved_errno;
}

const char *verbosity_name(enum verbosity level)
{
	static const char *const names[] = { "error", "warning", "info", "debug" };

	return names[level];
}

void log_to_stderr(enum verbosity level, const char *text)
{
	say("%s: %s", verbosity_name(level), text);
}

const char *log_parse_line(const char *line, enum verbosity *level)
{
	for (enum verbosity tried = VERBOSITY_ERROR; tried <= VERBOSITY_DEBUG; tried++) {
		char mark[sizeof("dconn: warning: ")];

		text_format(mark, sizeof(mark), "dconn: %s: ", verbosity_name(tried));
		if (text_begins_with(line, mark)) {
			*level = tried;
			return line + strlen(mark);
		}
	}
	return NULL;
}
