#include "job/ending.h"

#include <stdarg.h>
#include <stdio.h>

#include "util/log.h"
#include "util/text.h"

struct ending ending_of(const char *advice, const char *cause_format, ...)
{
	struct ending ending = { .status = 1 };
	va_list arguments;

	va_start(arguments, cause_format);
	vsnprintf(ending.cause, sizeof(ending.cause), cause_format, arguments);
	va_end(arguments);
	text_format(ending.advice, sizeof(ending.advice), "%s", advice);
	return ending;
}

void ending_set_status(struct ending *ending, int code)
{
	if ((uint8_t)code)
		ending->status = (uint8_t)code;
}

/* Open MPI 4 gives "N/A" for no message. */
struct ending ending_of_abort(uint32_t rank, const char *host, int code, const char *message)
{
	struct ending ending =
		ending_of("", "rank %u on %s aborted with status %d", rank, host, code);
	char copy[1024];
	const char *text;

	text_format(copy, sizeof(copy), "%s", message ? message : "");
	text = text_trim(copy);
	if (*text && strcmp(text, "N/A") != 0)
		text_append(ending.cause, sizeof(ending.cause), ": \"%s\"", text);
	ending.kind = ENDING_ABORT;
	if (code)
		ending_set_status(&ending, code);
	else
		ending.status = ENDED_WITH_ZERO;
	return ending;
}

void ending_say(const struct ending *ending, const char *step_name)
{
	say(ENDING_FORMAT, ENDING_WORDS(ending, step_name));
}

void ending_log(const struct ending *ending, const char *step_name)
{
	log_error("%.600s; ending step %s", ending->cause, step_name);
}

void ending_write(const struct ending *ending, struct writer *writer)
{
	write_u32(writer, ending->status);
	write_u8(writer, ending->kind);
	write_u8(writer, ending->has_exiting_rank);
	write_u32(writer, ending->exiting_rank);
	write_text(writer, ending->cause);
	write_text(writer, ending->advice);
}

struct ending ending_read(struct reader *reader)
{
	const uint32_t status = read_u32(reader);
	const uint8_t kind = read_u8(reader);
	const bool has_exiting_rank = read_u8(reader);
	const uint32_t exiting_rank = read_u32(reader);
	const char *cause = read_text(reader);
	struct ending ending = ending_of(read_text(reader), "%s", cause);

	if (status && status <= ENDED_WITH_ZERO)
		ending.status = (uint16_t)status;
	ending.kind = kind < ENDING_KINDS ? kind : ENDING_FAULT;
	ending.has_exiting_rank = has_exiting_rank;
	ending.exiting_rank = exiting_rank;
	return ending;
}
