#include "log.h"

#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <ucs/debug/log_def.h>

#include "util/macros.h"

static pthread_once_t installed = PTHREAD_ONCE_INIT;
static bool user_wants_log; /* fixed once installed */
static _Thread_local bool capturing;
static _Thread_local char first_error[256];

/* UCX accepts on a thread of its own, and warns whenever anyone connects and then resets. */
static bool is_about_unknown_peer(const char *function)
{
	return strcmp(function, "uct_tcp_cm_handle_incoming_conn") == 0;
}

PRINTF_LIKE(6, 0)
static ucs_log_func_rc_t on_log(const char *file, unsigned line, const char *function,
				ucs_log_level_t level, const ucs_log_component_config_t *component,
				const char *format, va_list arguments)
{
	if (level == UCS_LOG_LEVEL_FATAL || !(capturing || is_about_unknown_peer(function)))
		return UCS_LOG_FUNC_RC_CONTINUE;
	if (level == UCS_LOG_LEVEL_ERROR && !first_error[0])
		(void)vsnprintf(first_error, sizeof(first_error), format, arguments);
	return user_wants_log ? UCS_LOG_FUNC_RC_CONTINUE : UCS_LOG_FUNC_RC_STOP;
}

static void install(void)
{
	user_wants_log = getenv("UCX_LOG_LEVEL") != NULL;
	ucs_log_push_handler(on_log);
}

void log_capture_begin(void)
{
	pthread_once(&installed, install);
	capturing = true;
	first_error[0] = '\0';
}

void log_capture_end(void)
{
	capturing = false;
}

const char *log_first_error(const char *otherwise)
{
	return first_error[0] ? first_error : otherwise;
}
