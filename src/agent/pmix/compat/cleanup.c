#include "agent/pmix/compat/cleanup.h"

#include <limits.h>
#include <pmix.h>
#include <unistd.h>

#include "agent/codec/directives.h"
#include "agent/local/process.h"
#include "cleanup/record.h"
#include "util/text.h"

/* What one request registers, for one of its targets. */
struct registration {
	const struct caller *caller;
	uint32_t owner;
	unsigned options;
};

static struct {
	pthread_mutex_t lock;
	struct cleanup_record record;
} cleanup = { PTHREAD_MUTEX_INITIALIZER, { .fd = AGENT_FD_CLEANUP } };

/* What is to stay comes first, so that a conflict within one request is seen. */
static const struct {
	const char *key;
	enum cleanup_kind kind;
} lists[] = {
	{ PMIX_CLEANUP_IGNORE, CLEANUP_IGNORE },
	{ PMIX_REGISTER_CLEANUP, CLEANUP_FILE },
	{ PMIX_REGISTER_CLEANUP_DIR, CLEANUP_DIR },
};

static const struct {
	const char *key;
	enum dir_option option;
} options[] = {
	{ PMIX_CLEANUP_RECURSIVE, DIR_RECURSIVE },
	{ PMIX_CLEANUP_LEAVE_TOPDIR, DIR_LEAVE_TOP },
	{ PMIX_CLEANUP_EMPTY, DIR_KEEP_FILES },
};

static bool is_list(const pmix_info_t *info)
{
	for (size_t i = 0; i < COUNT_OF(lists); i++)
		if (PMIX_CHECK_KEY(info, lists[i].key))
			return true;
	return false;
}

static bool is_ours(const pmix_info_t *info)
{
	for (size_t i = 0; i < COUNT_OF(options); i++)
		if (PMIX_CHECK_KEY(info, options[i].key))
			return true;
	return is_list(info);
}

static void trim_slashes(char *path)
{
	for (size_t length = strlen(path); length > 1 && path[length - 1] == '/';)
		path[--length] = '\0';
}

/* The caller frees it. NULL if the path is relative, and the working directory is gone. */
static char *absolute_path(const struct caller *caller, const char *path)
{
	char link[64] = "/proc/self/cwd", cwd[PATH_MAX] = "";

	if (path[0] == '/')
		return must(strdup(path));
	if (caller->pid)
		text_format(link, sizeof(link), "/proc/%u/cwd", caller->pid);
	if (readlink(link, cwd, sizeof(cwd) - 1) <= 0)
		return NULL;
	return must(text_create("%s/%s", cwd, path));
}

/* Locked. The scratch directory goes with the step in any case. */
static pmix_status_t add_entry(struct cleanup_entry entry)
{
	if (entry.kind == CLEANUP_DIR &&
	    strcmp(entry.path, job_ranks_scratch_dir(&this_agent.job)) == 0)
		return PMIX_SUCCESS;
	if (entry.kind != CLEANUP_IGNORE && cleanup_record_ignores(&cleanup.record, entry))
		return PMIX_ERR_CONFLICTING_CLEANUP_DIRECTIVES;
	return cleanup_record_add(&cleanup.record, entry) ? PMIX_SUCCESS : PMIX_ERR_OUT_OF_RESOURCE;
}

static pmix_status_t add_path(const struct registration *registration, enum cleanup_kind kind,
			      char *given)
{
	pmix_status_t status;
	char *path;

	trim_slashes(given);
	path = kind == CLEANUP_IGNORE && !strchr(given, '/')
		       ? must(strdup(given))
		       : absolute_path(registration->caller, given);
	if (!path)
		return PMIX_ERR_BAD_PARAM;
	status = add_entry((struct cleanup_entry){
		kind, kind == CLEANUP_DIR ? registration->options : 0, registration->owner, path });
	free(path);
	return status;
}

/* The value has paths with commas between them. */
static pmix_status_t add_list(const struct registration *registration, enum cleanup_kind kind,
			      const pmix_value_t *value)
{
	pmix_status_t status = PMIX_SUCCESS;
	char *list, *rest;

	if (value->type != PMIX_STRING || !value->data.string)
		return PMIX_ERR_BAD_PARAM;
	list = must(strdup(value->data.string));
	for (char *path = strtok_r(list, ",", &rest); path && status == PMIX_SUCCESS;
	     path = strtok_r(NULL, ",", &rest))
		status = add_path(registration, kind, path);
	free(list);
	return status;
}

static pmix_status_t add_lists(const struct caller *caller, struct info_array info, uint32_t owner)
{
	struct registration registration = { caller, owner, 0 };
	pmix_status_t status = PMIX_SUCCESS;

	for (size_t i = 0; i < COUNT_OF(options); i++)
		if (directive_is_set(info.items, info.count, options[i].key))
			registration.options |= options[i].option;
	pthread_mutex_lock(&cleanup.lock);
	for (size_t list = 0; list < COUNT_OF(lists); list++)
		for (size_t i = 0; i < info.count && status == PMIX_SUCCESS; i++)
			if (PMIX_CHECK_KEY(&info.items[i], lists[list].key))
				status = add_list(&registration, lists[list].kind,
						  &info.items[i].value);
	pthread_mutex_unlock(&cleanup.lock);
	return status;
}

/* False for a process whose end this node does not see. A tool's own files go with the step. */
static bool find_owner(const struct caller *caller, const pmix_proc_t *target, uint32_t *owner)
{
	const struct rank_list local = job_local_ranks(&this_agent.job);

	*owner = CLEANUP_STEP;
	if (strcmp(target->nspace, this_agent.job.nspace) != 0)
		return caller->client.is_tool;
	if (target->rank == PMIX_RANK_WILDCARD)
		return true;
	*owner = target->rank;
	return rank_list_find(local, target->rank) < local.count;
}

static pmix_status_t register_for(const struct caller *caller, struct proc_list targets,
				  struct info_array info)
{
	pmix_status_t status =
		targets.count ? PMIX_ERR_NOT_SUPPORTED : add_lists(caller, info, CLEANUP_STEP);
	uint32_t owner;

	for (size_t i = 0; i < targets.count; i++)
		if (find_owner(caller, &targets.items[i], &owner) &&
		    (status = add_lists(caller, info, owner)) != PMIX_SUCCESS)
			break;
	return status;
}

static void write_list(struct request *request, const void *items, size_t count,
		       pmix_data_type_t type)
{
	message_write_as(request->replacement, request->message.encoding, &count, 1, PMIX_SIZE);
	if (count)
		message_write_as(request->replacement, request->message.encoding, items, count,
				 type);
}

/* Writes the request without our directives. False if it then asks for nothing. */
static bool pass_on_others(struct request *request, struct proc_list targets,
			   struct info_array info)
{
	pmix_info_t *others = must(calloc(info.count, sizeof(*others)));
	bool asks_more = false;
	size_t count = 0;

	for (size_t i = 0; i < info.count; i++) {
		const pmix_info_t *item = &info.items[i];

		if (is_ours(item))
			continue;
		others[count++] = *item;
		if (!PMIX_CHECK_KEY(item, PMIX_JOB_CTRL_ID) && !PMIX_CHECK_KEY(item, PMIX_TIMEOUT))
			asks_more |= text_begins_with(item->key, "pmix.jctrl.") ||
				     item->flags & PMIX_INFO_REQD;
	}
	if (asks_more) {
		message_write_as(request->replacement, request->message.encoding,
				 &(uint8_t){ COMMAND_JOB_CONTROL }, 1, PMIX_COMMAND);
		write_list(request, targets.items, targets.count, PMIX_PROC);
		write_list(request, others, count, PMIX_INFO);
	}
	free(others);
	return asks_more;
}

/* A request that we cannot parse passes as it is. */
bool cleanup_on_job_control(struct request *request)
{
	struct message message = request->message;
	const struct proc_list targets = message_read_procs(&message);
	struct info_array info = message_read_info(&message);
	bool is_taken = false, has_list = false, has_ours = false;

	for (size_t i = 0; i < info.count && !message.reader.failed; i++) {
		has_list |= is_list(&info.items[i]);
		has_ours |= is_ours(&info.items[i]);
	}
	if (has_ours) {
		const pmix_status_t status = has_list ? register_for(request->caller, targets, info)
						      : PMIX_ERR_BAD_PARAM;

		is_taken = status != PMIX_SUCCESS || !pass_on_others(request, targets, info);
		if (is_taken)
			connection_reply_status(request->caller, status);
	}
	info_array_release(&info);
	free(targets.items);
	return is_taken;
}

void cleanup_on_rank_gone(uint32_t rank)
{
	pthread_mutex_lock(&cleanup.lock);
	cleanup_record_run(&cleanup.record, rank);
	pthread_mutex_unlock(&cleanup.lock);
}

void cleanup_on_last_task_ended(void)
{
	cleanup_on_rank_gone(CLEANUP_STEP);
}
