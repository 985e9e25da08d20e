#include "monitor/handover.h"

#include <sys/param.h>
#include <unistd.h>

#include "config/limits.h"
#include "rpc/handover.h"
#include "rpc/topics.h"
#include "util/must.h"

static void send_messages(struct handover *handover);
static void send_data(struct handover *handover);

/* Takes the piece off the front of what is left. A file that ends early ends its step. */
static void send_piece(struct handover *handover, enum handover_step step, uint64_t *left,
		       rpc_reply_fn *done)
{
	const size_t size = MIN(*left, HANDOVER_PIECE_SIZE);
	uint8_t *piece = must(malloc(size + 1));
	const ssize_t got = pread(handover->fd, piece, size, (off_t)handover->place.offset);
	struct writer body = { 0 };

	handover->place.offset += size;
	*left = got == (ssize_t)size ? *left - size : 0;
	write_u8(&body, (uint8_t)step);
	write_u8(&body, !*left);
	write_raw(&body, piece, (size_t)MAX(got, 0));
	free(piece);
	rpc_call(handover->rpc, OWN_HEAD, TOPIC_HANDOVER, &body, 0, done, handover);
}

static void on_data_taken(void *context, enum rpc_status status, struct reader *body)
{
	struct handover *handover = context;

	if (status == RPC_OK && handover->place.data_size)
		send_data(handover);
}

static void send_data(struct handover *handover)
{
	send_piece(handover, HANDOVER_DATA, &handover->place.data_size, on_data_taken);
}

/* A head that is stopped cannot say, and may find the data in its socket after we have gone. */
static void on_answer(void *context, enum rpc_status status, struct reader *body)
{
	struct handover *handover = context;

	if (status == RPC_OK || status == RPC_TIMED_OUT)
		send_data(handover);
}

static void offer(struct handover *handover)
{
	struct writer body = { 0 };

	write_u8(&body, HANDOVER_OFFER);
	write_u8(&body, true);
	rpc_call(handover->rpc, OWN_HEAD, TOPIC_HANDOVER, &body, LIMIT_MONITOR_REPLY_MS, on_answer,
		 handover);
}

static void on_messages_taken(void *context, enum rpc_status status, struct reader *body)
{
	struct handover *handover = context;

	if (status != RPC_OK) {
		handover->place.offset += handover->place.messages_size;
		handover->place.messages_size = 0;
	}
	send_messages(handover);
}

/* The offer comes before the exits, so that the head knows of the data when a get asks for it. */
static void send_messages(struct handover *handover)
{
	struct handover_place *place = &handover->place;

	if (place->messages_size)
		send_piece(handover, place->is_final ? HANDOVER_ALL_MESSAGES : HANDOVER_MESSAGES,
			   &place->messages_size,
			   place->messages_size > HANDOVER_PIECE_SIZE ? on_messages_taken
								      : rpc_ignore_reply);
	if (place->messages_size)
		return;
	if (place->data_size)
		offer(handover);
	rpc_call(handover->rpc, OWN_HEAD, TOPIC_FACT, &handover->exits, 0, rpc_ignore_reply, NULL);
}

void handover_start(struct handover *handover, struct rpc *rpc, struct writer *exits)
{
	handover->rpc = rpc;
	write_moved(&handover->exits, exits);
	send_messages(handover);
}
