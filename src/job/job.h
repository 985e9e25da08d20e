/* The job description: all that a launcher tells the agent of one node. */
#ifndef DCONN_JOB_JOB_H
#define DCONN_JOB_JOB_H

#include "config/settings.h"
#include "job/auth.h"
#include "job/layout.h"

/* It owns nothing but its layout. */
struct job {
	const char *step_name; /* for the user */
	const char *nspace;
	const char *launcher;
	uint32_t session;
	uint32_t universe_size;   /* the allocation's task slots; 0 for the step's own size */
	const char *node_address; /* this node's IP address, as the launcher knows it, or NULL */
	const char *command;      /* of this node's first application, joined by spaces, or NULL */
	struct layout layout;
	struct auth auth;        /* with this node's id */
	const char *server_dir;  /* for libpmix; the monitor makes it */
	const char *scratch_dir; /* for the ranks; the agent makes it, where the ranks can see it */
	const char *mounted_scratch_dir; /* its path in the ranks' container, or NULL */
	bool oversubscribed;             /* this node has more ranks than CPUs */
	bool simulated;                  /* all nodes are one machine, under no resource manager */
	bool spawned;             /* its tasks wait for a spawn request from the root's head */
	enum verbosity verbosity; /* of the agent's log */
	struct port_range ports;
	const char *site[SETTING_COUNT]; /* mpi.conf; may be NULL */
	const char *misspelt_keys;       /* of mpi.conf, as a list for the user; may be NULL */
	struct release launcher_release; /* set by job_read(), whatever it returns */
};

void job_write(const struct job *job, struct writer *writer);
/* The job points into `bytes`, and a text that was NULL is empty. Whatever this returns, the caller
 * frees the layout. */
bool job_read(struct job *job, struct bytes bytes, struct dconn_error *error);

/*
 * A value for `command`, which the caller frees: the first `count` words, or those before a NULL.
 * NULL if there are none, or no memory.
 */
char *job_join_command(char *const *words, size_t count);

static inline const char *job_host(const struct job *job)
{
	return job->layout.hosts[job->auth.node];
}

/* The path by which the ranks know the scratch directory. */
static inline const char *job_ranks_scratch_dir(const struct job *job)
{
	return job->mounted_scratch_dir && job->mounted_scratch_dir[0] ? job->mounted_scratch_dir
								       : job->scratch_dir;
}

static inline uint32_t job_universe_size(const struct job *job)
{
	return job->universe_size > job->layout.rank_count ? job->universe_size
							   : job->layout.rank_count;
}

/* Such a step may be a shell: no other rank depends on its programs, so each may fail alone. */
static inline bool job_has_one_task(const struct job *job)
{
	return job->layout.rank_count == 1 && !job->spawned;
}

static inline struct rank_list job_local_ranks(const struct job *job)
{
	return layout_ranks_on(&job->layout, job->auth.node);
}

#endif
