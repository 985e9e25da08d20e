#include "agent/pmix/upcalls/tool.h"

#include <pmix.h>
#include <unistd.h>

#include "agent/codec/directives.h"
#include "agent/local/process.h"
#include "agent/pmix/compat/gate.h"
#include "util/text.h"

/* PMIX_SERVER_TOOL_SUPPORT would write such files too, but opens their directory to all users. */
char *tool_rendezvous_path(void)
{
	return must(text_create("%s/pmix.%s.tool.%d", this_agent.job.scratch_dir,
				job_host(&this_agent.job), getpid()));
}

char *tool_server_uri(void)
{
	char *path = tool_rendezvous_path(), *uri = NULL;
	FILE *file = fopen(path, "re");
	char line[1024];

	free(path);
	if (!file)
		return NULL;
	if (fgets(line, sizeof(line), file))
		uri = must(strdup(text_trim(line)));
	fclose(file);
	return uri;
}

/* libpmix's thread. A tool that comes with a name keeps it. */
static pmix_proc_t name_tool(const pmix_info_t *info, size_t count)
{
	static unsigned named;
	const char *nspace = directive_text(info, count, PMIX_NSPACE);
	const pmix_value_t *rank = directive_value(info, count, PMIX_RANK, PMIX_PROC_RANK);
	pmix_proc_t tool = { .rank = rank ? rank->data.rank : 0 };

	if (nspace)
		PMIX_LOAD_NSPACE(tool.nspace, nspace);
	else
		text_format(tool.nspace, sizeof(tool.nspace), "%s.tool.%u.%u",
			    this_agent.job.nspace, this_agent.job.auth.node, named++);
	return tool;
}

void tool_upcall(pmix_info_t *info, size_t info_count, pmix_tool_connection_cbfunc_t done,
		 void *context)
{
	pmix_proc_t tool = name_tool(info, info_count);

	done(gate_knows_users() ? PMIX_SUCCESS : PMIX_ERR_NO_PERMISSIONS, &tool, context);
}
