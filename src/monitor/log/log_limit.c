#include "monitor/log/log_limit.h"

#include <inttypes.h>

#include "util/text.h"

static void report_dropped(struct log_limit *limit, enum verbosity level)
{
	struct log_bucket *bucket = &limit->buckets[level];
	char text[80];

	if (!bucket->dropped)
		return;
	text_format(text, sizeof(text), "dropped %" PRIu64 " %s line%s that came too fast",
		    bucket->dropped, verbosity_name(level), bucket->dropped == 1 ? "" : "s");
	bucket->dropped = 0;
	limit->sink(VERBOSITY_WARN, text);
}

void log_limit_write(struct log_limit *limit, enum verbosity level, const char *text,
		     uint64_t now_ms)
{
	struct log_bucket *bucket = &limit->buckets[level];
	const uint64_t full_ms =
		(bucket->full_ms > now_ms ? bucket->full_ms : now_ms) + LIMIT_LOG_LINE_MS;

	if (full_ms - now_ms > (uint64_t)LOG_LIMIT_BURST * LIMIT_LOG_LINE_MS) {
		bucket->dropped++;
		return;
	}
	bucket->full_ms = full_ms;
	report_dropped(limit, level);
	limit->sink(level, text);
}

void log_limit_flush(struct log_limit *limit)
{
	for (enum verbosity level = VERBOSITY_ERROR; level <= VERBOSITY_DEBUG; level++)
		report_dropped(limit, level);
}
