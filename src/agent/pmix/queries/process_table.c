#include "agent/pmix/queries/process_table.h"

#include <limits.h>
#include <pmix.h>
#include <unistd.h>

#include "agent/core/ranks.h"
#include "agent/local/process.h"
#include "agent/local/tasks.h"
#include "rpc/process_row.h"
#include "util/text.h"

/* Only the launcher knows how a rank ended. */
#define NO_EXIT_CODE (-1)

static void write_row(uint32_t rank, pid_t pid, struct writer *rows)
{
	char link[sizeof("/proc/4294967295/exe")], program[PATH_MAX] = "";
	struct process_row row = { rank, PROCESS_ENDED, job_host(&this_agent.job), 0, program };

	if (pid && !ranks_state(&this_agent, rank).has_ended) {
		row.state = PROCESS_RUNNING;
		row.pid = (uint32_t)pid;
		text_format(link, sizeof(link), "/proc/%d/exe", pid);
		if (readlink(link, program, sizeof(program) - 1) < 0)
			program[0] = '\0';
	}
	process_row_write(&row, rows);
}

void process_table_serve(struct agent *agent, struct rpc_sender from, struct reader *body)
{
	const struct rank_list local = job_local_ranks(&this_agent.job);
	struct writer rows = { 0 };

	for (uint32_t i = 0; i < local.count; i++)
		write_row(local.ranks[i], tasks_pid(i), &rows);
	rpc_reply(&this_agent.rpc, from, RPC_OK, &rows);
}

/* It points into the row. */
static pmix_proc_info_t entry_of(const char *nspace, const struct process_row *row)
{
	static const pmix_proc_state_t states[PROCESS_STATES] = {
		[PROCESS_UNKNOWN] = PMIX_PROC_STATE_UNDEF,
		[PROCESS_RUNNING] = PMIX_PROC_STATE_RUNNING,
		[PROCESS_ENDED] = PMIX_PROC_STATE_TERMINATED,
	};
	pmix_proc_info_t entry = { .hostname = (char *)row->host,
				   .executable_name = (char *)row->program,
				   .pid = (pid_t)row->pid,
				   .exit_code = row->state == PROCESS_ENDED ? NO_EXIT_CODE : 0,
				   .state = states[row->state] };

	PMIX_LOAD_PROCID(&entry.proc, nspace, row->rank);
	return entry;
}

static int compare_ranks(const void *a, const void *b)
{
	return compare_u32(&((const pmix_proc_info_t *)a)->proc.rank,
			   &((const pmix_proc_info_t *)b)->proc.rank);
}

pmix_status_t process_table_add(struct info_list list, const char *key, const char *nspace,
				struct reader rows)
{
	pmix_data_array_t table = { .type = PMIX_PROC_INFO };
	struct reader rehearsal = rows;
	struct process_row row;
	pmix_proc_info_t *entries;

	while (process_row_next(&rehearsal, &row))
		table.size++;
	if (!table.size)
		return PMIX_ERR_NOT_FOUND;
	table.array = entries = must(calloc(table.size, sizeof(*entries)));
	for (size_t i = 0; process_row_next(&rows, &row); i++)
		entries[i] = entry_of(nspace, &row);
	qsort(entries, table.size, sizeof(*entries), compare_ranks);
	info_add(list, key, &table, PMIX_DATA_ARRAY);
	free(entries);
	return PMIX_SUCCESS;
}
