/* One line of what dconn check prints, on standard output. One thread. */
#ifndef DCONN_CMD_CHECK_FINDING_H
#define DCONN_CMD_CHECK_FINDING_H

#include <stdbool.h>

#include "util/macros.h"

enum severity {
	FINDING_OK,
	FINDING_NOTE,    /* not checked, or of no use here */
	FINDING_WARNING, /* jobs run, but slower or with less */
	FINDING_FAULT,   /* it would stop a job */
};

/* A warning or a fault ends with its remedy. */
void finding(enum severity severity, const char *subject, const char *format, ...)
	PRINTF_LIKE(3, 4);
/* From now on only warnings and faults are printed, each with this name. NULL undoes that. */
void findings_speak_for(const char *host);
unsigned findings_count(enum severity severity);

#endif
