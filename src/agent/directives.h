/* What a rank asked for along with a call. */
#ifndef DCONN_AGENT_DIRECTIVES_H
#define DCONN_AGENT_DIRECTIVES_H

#include <pmix_common.h>

struct directives {
	bool collect;        /* PMIX_COLLECT_DATA */
	unsigned timeout_ms; /* PMIX_TIMEOUT; 0 for none */
	bool incomplete;     /* libpmix gave up on a local participant */
};

struct directives directives_of(const pmix_info_t *info, size_t count);

#endif
