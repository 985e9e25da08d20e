#include "agent/core/warning.h"

#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>

#include "agent/core/uplink.h"

static struct {
	pthread_mutex_t lock;
	char text[1024]; /* empty until one is raised */
	bool released, sent;
} warning = { .lock = PTHREAD_MUTEX_INITIALIZER };

static void send_if_due(void)
{
	struct writer body = { 0 };

	if (!warning.released || !warning.text[0] || warning.sent)
		return;
	warning.sent = true;
	write_text(&body, warning.text);
	uplink_send(SIDEBAND_WARNING, &body);
}

void warning_raise(const char *format, ...)
{
	va_list arguments;

	pthread_mutex_lock(&warning.lock);
	va_start(arguments, format);
	if (!warning.text[0])
		vsnprintf(warning.text, sizeof(warning.text), format, arguments);
	va_end(arguments);
	send_if_due();
	pthread_mutex_unlock(&warning.lock);
}

void warning_release(void)
{
	pthread_mutex_lock(&warning.lock);
	warning.released = true;
	send_if_due();
	pthread_mutex_unlock(&warning.lock);
}
