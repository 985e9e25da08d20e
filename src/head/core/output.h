/* The head's lines. Another thread prints them, in order, since a full pipe would block ours. */
#ifndef DCONN_HEAD_CORE_OUTPUT_H
#define DCONN_HEAD_CORE_OUTPUT_H

#include <stdio.h>

#include "head/core/context.h"

/* While this much waits to be printed, services refuse to add more. */
#define MAX_UNPRINTED ((size_t)64 << 20)

/* As say_to(), or with no stream as say(). */
void head_print(struct head *head, FILE *stream, const char *format, ...) PRINTF_LIKE(3, 4);
#define head_say(head, ...) head_print(head, NULL, __VA_ARGS__)
/* Replies with RPC_OK once all earlier lines are out. */
void head_reply_when_printed(struct head *head, struct rpc_sender to);

#endif
