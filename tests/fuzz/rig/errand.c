/* Calls that are under way. Each ends exactly once, with a status that exists. */
#include "node.h"

struct errand *errand_begin(struct node *node, size_t room)
{
	struct errand *errand = calloc(1, sizeof(*errand) + room);

	require(errand);
	errand->node = node;
	node->errands++;
	return errand;
}

void errand_end(void *context, dconn_status status)
{
	struct errand *errand = context;

	require(strcmp(dconn_status_text(status), dconn_status_text((dconn_status)INT32_MAX)) != 0);
	errand->node->errands--;
	errand->node->successes += status == DCONN_OK;
	free(errand);
}

void errand_end_if_refused(struct errand *errand, dconn_status status)
{
	if (status != DCONN_OK)
		errand_end(errand, status);
}
