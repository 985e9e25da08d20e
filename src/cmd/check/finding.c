#include "cmd/check/finding.h"

#include <stdarg.h>

#include "util/text.h"

static struct {
	const char *host;
	unsigned counts[FINDING_FAULT + 1];
} findings;

void finding(enum severity severity, const char *subject, const char *format, ...)
{
	static const char *const labels[] = { "ok", "note", "WARNING", "FAULT" };
	const char *host = findings.host;
	char text[2048];
	va_list arguments;

	findings.counts[severity]++;
	if (host && severity < FINDING_WARNING)
		return;
	va_start(arguments, format);
	vsnprintf(text, sizeof(text), format, arguments);
	va_end(arguments);
	say_to(stdout, "%-8s %s%s%s: %s", labels[severity], subject, host ? " on " : "",
	       host ? host : "", text);
	(void)fflush(stdout);
}

void findings_speak_for(const char *host)
{
	findings.host = host;
}

unsigned findings_count(enum severity severity)
{
	return findings.counts[severity];
}
