#include "agent/core/agent.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "job/local.h"
#include "util/clock.h"

struct agent agent;

struct errand {
	void (*run)(void *argument);
	void *argument;
};

static noreturn void die_of_memory(void)
{
	dprintf(STDERR_FILENO, "out of memory\n");
	_exit(EXIT_FAILURE);
}

void *must(void *pointer)
{
	if (!pointer)
		die_of_memory();
	return pointer;
}

struct bytes must_write(struct writer *writer)
{
	struct bytes bytes = writer_bytes(writer);

	if (!bytes.data)
		die_of_memory();
	return bytes;
}

static void on_errand(evutil_socket_t fd, short what, void *argument)
{
	struct errand *errand = argument;

	errand->run(errand->argument);
	free(errand);
}

void agent_post(void (*run)(void *argument), void *argument, unsigned delay_ms)
{
	const struct timeval delay = timeval_of_ms(delay_ms);
	struct errand *errand = must(malloc(sizeof(*errand)));

	*errand = (struct errand){ run, argument };
	if (event_base_once(agent.events, -1, EV_TIMEOUT, on_errand, errand, &delay) != 0)
		die_of_memory();
}

void agent_end_by_monitor(const struct ending *ending)
{
	note_send(AGENT_FD_CONTROL, &(struct note){ .kind = NOTE_END, .ending = *ending });
}

void agent_cannot(const char *advice, const char *format, ...)
{
	struct ending ending;
	char what[1024];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(what, sizeof(what), format, arguments);
	va_end(arguments);
	ending = ending_of(advice, "%s cannot %s", job_host(&agent.job), what);
	agent_end_by_monitor(&ending);
	_exit(EXIT_FAILURE);
}
