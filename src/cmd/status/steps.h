/* The steps that dconn status is to ask, and how it finds the dconn runs of this machine. */
#ifndef DCONN_CMD_STATUS_STEPS_H
#define DCONN_CMD_STATUS_STEPS_H

#include <stdbool.h>
#include <sys/types.h>

struct step {
	char name[32]; /* JOB.STEP, or the process id of a dconn run */
	uid_t owner;
	char *nodes;  /* as a list of Slurm's; NULL for a dconn run */
	char *socket; /* of a dconn run's first node; else NULL */
};

/* Starts as { 0 }, and owns all that it points to. */
struct steps {
	struct step *all;
	size_t count;
};

/* Takes the step's texts. A heterogeneous step is added once for each component. */
void steps_add(struct steps *steps, struct step step);
/* The one that `wanted` names, or if that is NULL those of the calling user. */
void steps_add_runs(struct steps *steps, const char *wanted, bool of_any_user);
void steps_free(struct steps *steps);

#endif
