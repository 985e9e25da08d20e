#include "head/core/output.h"

#include <stdarg.h>

#include "util/text.h"

struct line {
	struct blocking_call call;
	struct head *head;
	struct rpc_sender waiter;
	FILE *stream;
	char *text; /* NULL if there is only a waiter */
};

static size_t size_of(const struct line *line)
{
	return sizeof(*line) + (line->text ? strlen(line->text) : 0);
}

static void print(struct blocking_call *call)
{
	const struct line *line = CONTAINER_OF(call, struct line, call);

	if (line->stream)
		say_to(line->stream, "%s", line->text);
	else if (line->text)
		say("%s", line->text);
}

static void on_printed(struct blocking_call *call)
{
	struct line *line = CONTAINER_OF(call, struct line, call);

	line->head->unprinted -= size_of(line);
	rpc_reply(&line->head->rpc, line->waiter, RPC_OK, NULL);
	free(line->text);
	free(line);
}

static void submit(struct head *head, struct line *line)
{
	line->call = (struct blocking_call){ print, .done = on_printed };
	head->unprinted += size_of(line);
	head->system.output->submit(head->system.output, &line->call);
}

void head_print(struct head *head, FILE *stream, const char *format, ...)
{
	struct line *line = NEW(struct line, .head = head, .stream = stream);
	va_list arguments;

	va_start(arguments, format);
	must(vasprintf(&line->text, format, arguments) >= 0 ? line : NULL);
	va_end(arguments);
	submit(head, line);
}

void head_reply_when_printed(struct head *head, struct rpc_sender to)
{
	submit(head, NEW(struct line, .head = head, .waiter = to));
}
