#include "agent/pmix/requests/reply.h"

#include <pmix.h>

#include "agent/codec/entries.h"
#include "agent/local/process.h"
#include "agent/store/attributes.h"

static void write_block(struct writer *body, enum encoding encoding, struct reply_block block)
{
	struct writer packed = { 0 };
	struct bytes bytes;
	pmix_proc_t proc;

	PMIX_LOAD_PROCID(&proc, this_agent.job.nspace, block.rank);
	message_write_as(&packed, encoding, &proc, 1, PMIX_PROC);
	entries_pack(&packed, encoding, block.entries);
	bytes = must_write(&packed);
	message_write_as(body, encoding, &(pmix_byte_object_t){ (char *)bytes.data, bytes.size }, 1,
			 PMIX_BYTE_OBJECT);
	writer_free(&packed);
}

void reply_with_blocks(const struct caller *caller, const struct reply_block blocks[], size_t count)
{
	struct writer body = { 0 };

	message_write_status(&body, caller->client.encoding, PMIX_SUCCESS);
	for (size_t i = 0; i < count; i++)
		write_block(&body, caller->client.encoding, blocks[i]);
	connection_reply(caller, &body);
}

void reply_with_entries(const struct caller *caller, uint32_t rank, struct writer *entries)
{
	reply_with_blocks(caller, &(struct reply_block){ rank, must_write(entries) }, 1);
	writer_free(entries);
}

static uint32_t app_rank_of(const struct layout *layout, uint32_t rank)
{
	uint32_t app_rank = 0;

	for (uint32_t other = 0; layout->app_count > 1 && other < rank; other++)
		app_rank += layout->app_of[other] == layout->app_of[rank];
	return layout->app_count > 1 ? app_rank : rank;
}

void reply_add_attributes(struct writer *entries, uint32_t rank)
{
	const struct layout *layout = &this_agent.job.layout;
	struct info_list list = info_list_start();

	attributes_add_place(list, layout, rank);
	attributes_add_numbers(list, layout, rank, app_rank_of(layout, rank));
	info_add_text(list, PMIX_HOSTNAME, layout->hosts[layout->node_of[rank]]);
	entries_add_info(entries, list);
}
