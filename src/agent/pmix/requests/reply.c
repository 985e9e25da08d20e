#include "agent/pmix/requests/reply.h"

#include <pmix.h>

#include "agent/codec/entries.h"
#include "agent/local/process.h"
#include "agent/store/attributes.h"

void reply_with_blocks(const struct caller *caller, const char *nspace,
		       const struct reply_block blocks[], size_t count)
{
	struct writer body = { 0 };
	pmix_proc_t proc;

	message_write_status(&body, caller->client.encoding, PMIX_SUCCESS);
	for (size_t i = 0; i < count; i++) {
		PMIX_LOAD_PROCID(&proc, nspace, blocks[i].rank);
		entries_pack_block(&body, caller->client.encoding, &proc, blocks[i].entries);
	}
	connection_reply(caller, &body);
}

void reply_with_entries(const struct caller *caller, uint32_t rank, struct writer *entries)
{
	reply_with_blocks(caller, this_agent.job.nspace,
			  &(struct reply_block){ rank, must_write(entries) }, 1);
	writer_free(entries);
}

void reply_add_attributes(struct writer *entries, uint32_t rank)
{
	const struct layout *layout = &this_agent.job.layout;
	struct info_list list = info_list_start();

	attributes_add_place(list, layout, rank);
	attributes_add_numbers(list, layout, rank);
	info_add_text(list, PMIX_HOSTNAME, layout->hosts[layout->node_of[rank]]);
	entries_add_info(entries, list);
}
