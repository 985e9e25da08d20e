/* What a spawn message of either version asks for. Pure. */
#ifndef DCONN_AGENT_PMI_ORDER_H
#define DCONN_AGENT_PMI_ORDER_H

#include "agent/pmi/message.h"

struct pmi_program {
	const char **argv;             /* from the program's name on, and then NULL */
	const char *directory, *hosts; /* may be NULL */
	uint32_t rank_count;
};

struct pmi_order {
	struct pmi_program *programs;
	uint32_t program_count;
	struct pmi_field *gifts; /* the keys that the children find in their space */
	uint32_t gift_count;
	const char **words; /* the room of all `argv` */
};

/* The order points into the message. Whatever this returns, the caller frees the order. */
bool pmi_order_read(struct pmi_order *order, const struct pmi_message *message,
		    struct dconn_error *error);
void pmi_order_free(struct pmi_order *order);

#endif
