#include "agent/local/process.h"

#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

struct agent this_agent;

void agent_exit_over(const struct ending *ending)
{
	note_send(AGENT_FD_CONTROL, &(struct note){ .kind = NOTE_FAULT, .ending = *ending });
	_exit(EXIT_FAILURE);
}

void agent_cannot(const char *advice, const char *format, ...)
{
	struct ending ending;
	char what[1024];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(what, sizeof(what), format, arguments);
	va_end(arguments);
	ending = ending_of(advice, "%s cannot %s", job_host(&this_agent.job), what);
	agent_exit_over(&ending);
}
