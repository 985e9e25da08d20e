/* What a spawn message of either version asks for. Pure. */
#ifndef DCONN_AGENT_PMI_SPAWN_REQUEST_H
#define DCONN_AGENT_PMI_SPAWN_REQUEST_H

#include "pmi/message.h"

struct pmi_program {
	const char **argv;             /* from the program's name on, and then NULL */
	const char *directory, *hosts; /* may be NULL */
	uint32_t rank_count;
};

struct pmi_spawn_request {
	struct pmi_program *programs;
	uint32_t program_count;
	struct pmi_field *preputs; /* the keys that the children find in their space */
	uint32_t preput_count;
	const char **words; /* the room of all `argv` */
};

/* The request points into the message. Whatever this returns, the caller frees it. */
bool pmi_spawn_request_read(struct pmi_spawn_request *spawn, const struct pmi_message *message,
			    struct dconn_error *error);
void pmi_spawn_request_free(struct pmi_spawn_request *spawn);

#endif
