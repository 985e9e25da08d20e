#include "agent/fence_errors.h"

#include <pmix.h>

#if PMIX_NUMERIC_VERSION == 0x00050007 && __has_include(<src/mca/gds/gds.h>)

#include <src/include/pmix_config.h>

#include <src/include/pmix_globals.h>
#include <src/mca/bfrops/bfrops.h>
#include <src/mca/gds/gds.h>

static pmix_gds_base_module_mark_modex_complete_fn_t mark_complete;

/* libpmix's thread, which answers one fence at a time. The answer holds only a status so far. */
static pmix_status_t restore_error(pmix_peer_t *peer, pmix_buffer_t *answer)
{
	static pmix_status_t error; /* from the fence's first answer */
	pmix_status_t status, result;
	int32_t count = 1;

	PMIX_BFROPS_UNPACK(result, peer, answer, &status, &count, PMIX_STATUS);
	if (result != PMIX_SUCCESS)
		return result;
	if (status != PMIX_SUCCESS)
		error = status;
	answer->pack_ptr = answer->unpack_ptr = answer->base_ptr;
	answer->bytes_used = 0;
	PMIX_BFROPS_PACK(result, peer, answer, &error, 1, PMIX_STATUS);
	return result;
}

/* libpmix lists no namespace for a fence that has failed. */
static pmix_status_t on_answer(pmix_peer_t *peer, pmix_list_t *namespaces, pmix_buffer_t *answer)
{
	const pmix_status_t status =
		pmix_list_is_empty(namespaces) ? restore_error(peer, answer) : PMIX_SUCCESS;

	return status == PMIX_SUCCESS ? mark_complete(peer, namespaces, answer) : status;
}

void fence_errors_mend(void)
{
	static const char release[] = "OpenPMIx 5.0.7";
	pmix_gds_base_module_t *store;

	if (strncmp(PMIx_Get_version(), release, strlen(release)) != 0)
		return;
	store = pmix_globals.mypeer->nptr->compat.gds;
	mark_complete = store->mark_modex_complete;
	store->mark_modex_complete = on_answer;
}

#else

void fence_errors_mend(void)
{
}

#endif
