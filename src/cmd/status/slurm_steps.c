#include "cmd/status/slurm_steps.h"

#include <errno.h>
#include <sys/param.h>
#include <unistd.h>

#include "cmd/status/command.h"
#include "config/limits.h"
#include "util/clock.h"
#include "util/must.h"
#include "util/text.h"

/* A task of an array and a component of a heterogeneous job each count as one. */
struct job {
	const char *id;
	const char *shown;  /* by squeue, such as 17_3 or 17+1 */
	const char *leader; /* the id in the names of its steps */
	uid_t owner;
	bool has_steps;
};

struct search {
	struct steps *steps;
	const char *wanted;
	uint64_t deadline_ms;
	char *job_lines; /* what the jobs point into */
	struct job *jobs;
	size_t job_count;
};

static void add_job(struct search *search, char *line)
{
	struct job job = { .id = strsep(&line, "|") };

	job.shown = strsep(&line, "|");
	job.leader = strsep(&line, "|");
	if (!line || !text_to_number(line, 0, UINT32_MAX, &job.owner))
		return;
	if (!strtoul(job.leader, NULL, 10)) /* it is not heterogeneous */
		job.leader = job.id;
	search->jobs = must(reallocarray(search->jobs, search->job_count + 1, sizeof(job)));
	search->jobs[search->job_count++] = job;
}

static bool list_jobs(struct search *search, struct dconn_error *error)
{
	const char *wanted = search->wanted;
	char filter[64];
	const char *const words[] = { "squeue",
				      "--all",
				      "--noheader",
				      "--states=R,S,ST,CG",
				      "--Format=JobId:|,JobArrayId:|,HetJobId:|,UserId:0",
				      filter,
				      NULL };

	if (wanted)
		text_format(filter, sizeof(filter), "--jobs=%.*s", (int)strcspn(wanted, "._+"),
			    wanted);
	else
		text_format(filter, sizeof(filter), "--user=%u", geteuid());
	search->job_lines = command_output(words, search->deadline_ms, error);
	if (!search->job_lines)
		return errno == ENOENT || strstr(error->text, "Invalid job id");
	for (char *rest = search->job_lines; rest;)
		add_job(search, strsep(&rest, "\n"));
	return true;
}

/* Whether the user has asked for step `number` of `job`, or for all of that job. */
static bool names(const char *wanted, const char *job, unsigned long number)
{
	const size_t length = strlen(wanted);
	char step[64];

	text_format(step, sizeof(step), "%s.%lu", job, number);
	return strncmp(step, wanted, length) == 0 && (!step[length] || strchr("._+", step[length]));
}

/* NULL unless it is among those that were listed. */
static struct job *find_job(const struct search *search, const char *name)
{
	for (size_t i = 0; i < search->job_count; i++)
		if (strcmp(search->jobs[i].id, name) == 0 ||
		    strcmp(search->jobs[i].shown, name) == 0)
			return &search->jobs[i];
	return NULL;
}

/* `id` is as Slurm prints it. That of a step of Slurm's own, such as 17.batch, has no number. */
static void add_step(struct search *search, char *id, const char *nodes)
{
	struct job *job = find_job(search, strsep(&id, "."));
	const char *wanted = search->wanted;
	struct step step = { .name = "" };
	char *end = id;
	const unsigned long number = id ? strtoul(id, &end, 10) : 0;

	if (!job || !nodes || end == id)
		return;
	job->has_steps = true;
	if (wanted && !names(wanted, job->id, number) && !names(wanted, job->shown, number) &&
	    !names(wanted, job->leader, number))
		return;
	text_format(step.name, sizeof(step.name), "%s.%lu", job->leader, number);
	step.owner = job->owner;
	step.nodes = must(strdup(nodes));
	steps_add(search->steps, step);
}

static bool list_steps(struct search *search, struct dconn_error *error)
{
	char filter[32], *output;
	const char *const words[] = {
		"squeue", "--steps", "--all", "--noheader", "--Format=StepId:|,Nodes:0",
		filter,   NULL
	};

	text_format(filter, sizeof(filter), "--user=%u", search->jobs[0].owner);
	output = command_output(words, search->deadline_ms, error);
	if (!output)
		return false;
	for (char *rest = output; rest;) {
		char *line = strsep(&rest, "\n"), *id = strsep(&line, "|");

		add_step(search, id, line);
	}
	free(output);
	return true;
}

/* It fails for a job that has no step at all, so a failure only means that none is found. */
static void list_managed_steps(struct search *search, const struct job *job, uint64_t deadline_ms)
{
	const char *const words[] = { "scontrol", "--oneliner", "show", "step", job->id, NULL };
	struct dconn_error ignored;
	char *output = command_output(words, deadline_ms, &ignored);

	for (char *rest = output; rest;) {
		char *line = strsep(&rest, "\n"), *id = strstr(line, "StepId=");
		char *nodes = strstr(line, " NodeList=");

		if (!id || !nodes)
			continue;
		id += strlen("StepId=");
		nodes += strlen(" NodeList=");
		add_step(search, strsep(&id, " "), strsep(&nodes, " "));
	}
	free(output);
}

/* Under stepmgr, squeue shows no step of a job. Only a question about that one job does. */
static void list_all_managed_steps(struct search *search)
{
	const uint64_t deadline_ms = MIN(search->deadline_ms, clock_ms() + LIMIT_SQUEUE_MS);
	size_t missed = 0;

	for (size_t i = 0; i < search->job_count; i++) {
		if (search->jobs[i].has_steps)
			continue;
		if (clock_ms() < deadline_ms)
			list_managed_steps(search, &search->jobs[i], deadline_ms);
		missed += !search->jobs[i].has_steps && clock_ms() >= deadline_ms;
	}
	if (missed)
		say("there was no time to ask %zu of the jobs for steps under stepmgr", missed);
}

bool steps_add_slurms(struct steps *steps, const char *wanted, uint64_t deadline_ms,
		      struct dconn_error *error)
{
	struct search search = { steps, wanted, .deadline_ms = deadline_ms };
	const bool is_listed =
		list_jobs(&search, error) && (!search.job_count || list_steps(&search, error));

	if (is_listed)
		list_all_managed_steps(&search);
	free(search.jobs);
	free(search.job_lines);
	return is_listed;
}
