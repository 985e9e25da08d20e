#include "head/services/client_log.h"

#include "head/core/output.h"

/* Longer lines are broken, so that none is cut. */
#define LINE_SIZE 2000

/* Each line bears its author, so that none can pass for dconn's own. */
static void print_text(struct head *head, FILE *stream, const char *author, const char *text)
{
	while (*text) {
		const size_t most = strnlen(text, LINE_SIZE);
		const char *newline = memchr(text, '\n', most);
		const size_t length = newline ? (size_t)(newline - text) : most;

		head_print(head, stream, "[%.32s] %.*s", author, (int)length, text);
		text += length + (text[length] == '\n');
	}
}

void client_log_serve(struct head *head, struct rpc_sender from, struct reader *body)
{
	const char *author = read_text(body);

	if (head->unprinted > MAX_UNPRINTED) {
		rpc_reply(&head->rpc, from, RPC_NO_ROOM, NULL);
		return;
	}
	while (body->rest.size && !body->failed) {
		FILE *stream = read_u8(body) ? stderr : stdout;

		print_text(head, stream, author, read_text(body));
	}
	if (body->failed)
		rpc_reply(&head->rpc, from, RPC_MALFORMED, NULL);
	else
		head_reply_when_printed(head, from);
}
