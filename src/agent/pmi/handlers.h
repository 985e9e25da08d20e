/* What serves each command. A handler takes the call, whose required fields are there. */
#ifndef DCONN_AGENT_PMI_HANDLERS_H
#define DCONN_AGENT_PMI_HANDLERS_H

#include "agent/pmi/session.h"

/* Of what a node's ranks put between two barriers, and of a node's attributes. */
#define PMI_MAX_PUT_MIB 16

typedef void pmi_handler(struct pmi_call *call);

/* lifecycle.c */
pmi_handler pmi_on_init, pmi_on_full_init, pmi_on_finalize, pmi_on_abort;

/* job_info.c */
pmi_handler pmi_on_get_maxes, pmi_on_get_appnum, pmi_on_get_universe_size, pmi_on_get_job_name,
	pmi_on_get_job_attribute;
const char *pmi_job_name(const struct pmi_session *session);
/* NULL if there is none of that name. */
const char *pmi_job_attribute(const char *key);
/* Answers a get with `value`, or if that is NULL with "not found". */
void pmi_answer_get(struct pmi_call *call, const char *value);

/* kvs.c */
pmi_handler pmi_on_put, pmi_on_get;
/* Refuses the call if its key or value is too long, or if `used` bytes leave no room for more. */
bool pmi_admit_put(struct pmi_call *call, size_t used);

/* barrier.c */
pmi_handler pmi_on_barrier, pmi_on_ring;
void pmi_review_barriers(void);

/* attributes.c */
pmi_handler pmi_on_put_node_attribute, pmi_on_get_node_attribute;
void pmi_review_attribute_waits(void);

/* names.c */
pmi_handler pmi_on_publish, pmi_on_lookup, pmi_on_unpublish;

/* spawn.c */
pmi_handler pmi_on_spawn;
/* NULL if the parent has left no such key. */
const char *pmi_parent_preput(const char *key);

#endif
