#include "head/services/unread_pmi.h"

#include "pmi/abort.h"

/* The agent may have reported the abort too. The error manager keeps only the first ending. */
static void look_for_abort(struct head *head, uint32_t rank, struct bytes unread)
{
	const struct layout *layout = head->plan->layout;
	struct pmi_message request;
	struct dconn_error ignored;
	size_t size;

	while (pmi_parse(unread, &request, &size, &ignored) == PMI_PARSED) {
		if (strcmp(pmi_command(&request), "abort") == 0) {
			const struct ending ending = pmi_abort_ending(
				&request, rank, layout->hosts[layout->node_of[rank]]);

			head_fault(head, &ending);
		}
		pmi_message_free(&request);
		unread = bytes_skip(unread, size);
	}
}

void unread_pmi_serve(struct head *head, struct rpc_sender from, struct reader *body)
{
	const struct layout *layout = head->plan->layout;
	const uint32_t rank = read_below(body, layout->rank_count);
	const struct bytes unread = read_bytes(body);
	const bool is_valid =
		reader_done(body) &&
		rpc_address_equals(from.address,
				   head_agent(head, layout->node_of[rank] | RPC_MONITOR));

	if (is_valid)
		look_for_abort(head, rank, unread);
	rpc_reply(&head->rpc, from, is_valid ? RPC_OK : RPC_MALFORMED, NULL);
}
