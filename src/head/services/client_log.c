#include "head/services/client_log.h"

#include <stdio.h>

#include "util/text.h"

/* Longer lines are broken, so that none is cut. */
#define LINE_SIZE 2000

/* Each line bears its author, so that none can pass for dconn's own. */
static void print_text(FILE *stream, const char *author, const char *text)
{
	while (*text) {
		size_t length = strcspn(text, "\n");

		if (length > LINE_SIZE)
			length = LINE_SIZE;
		say_to(stream, "[%.32s] %.*s", author, (int)length, text);
		text += length + (text[length] == '\n');
	}
}

void client_log_serve(struct head *head, struct rpc_sender from, struct reader *body)
{
	const char *author = read_text(body);

	while (body->rest.size && !body->failed) {
		FILE *stream = read_u8(body) ? stderr : stdout;

		print_text(stream, author, read_text(body));
	}
	rpc_reply(&head->rpc, from, body->failed ? RPC_MALFORMED : RPC_OK, NULL);
}
