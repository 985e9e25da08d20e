#include "agent/pmix/compat/cleanup.h"

#include <pmix.h>

#include "agent/codec/directives.h"
#include "agent/local/process.h"
#include "util/text.h"

static bool is_scratch_dir(const char *path)
{
	const char *scratch = job_ranks_scratch_dir(&this_agent.job);

	return path && text_begins_with(path, scratch) &&
	       !path[strlen(scratch) + strspn(path + strlen(scratch), "/")];
}

static void write_list(struct request *request, const void *items, size_t count,
		       pmix_data_type_t type)
{
	message_write_as(request->replacement, request->message.encoding, &count, 1, PMIX_SIZE);
	if (count)
		message_write_as(request->replacement, request->message.encoding, items, count,
				 type);
}

/* Names a directory that does not exist instead. A request that we cannot parse passes as it is. */
bool cleanup_on_job_control(struct request *request)
{
	struct message message = request->message;
	const struct proc_list targets = message_read_procs(&message);
	struct info_array info = message_read_info(&message);
	pmix_value_t *dir = (pmix_value_t *)directive_value(info.items, info.count,
							    PMIX_REGISTER_CLEANUP_DIR, PMIX_STRING);

	if (!message.reader.failed && dir && is_scratch_dir(dir->data.string)) {
		free(dir->data.string);
		dir->data.string = must(text_create("%s/.none", this_agent.job.scratch_dir));
		message_write_as(request->replacement, message.encoding,
				 &(uint8_t){ COMMAND_JOB_CONTROL }, 1, PMIX_COMMAND);
		write_list(request, targets.items, targets.count, PMIX_PROC);
		write_list(request, info.items, info.count, PMIX_INFO);
	}
	info_array_release(&info);
	free(targets.items);
	return false;
}
