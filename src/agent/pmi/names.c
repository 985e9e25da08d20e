/* PMI's service names. They are the same as those of PMIx_Publish. */
#include "agent/pmix/upcalls/publish.h"

#include <pmix.h>

#include "agent/pmi/handlers.h"

static const char *name_of(const struct pmi_call *call)
{
	return pmi_value(&call->request, call->request.version == PMI_1 ? "service" : "name");
}

/* Clients differ on the field that they look in. */
static void on_done(void *context, pmix_status_t status, const char *port)
{
	struct pmi_call *call = context;

	if (status != PMIX_SUCCESS)
		pmi_refuse(call, "%s of %s failed (%s)", pmi_command(&call->request), name_of(call),
			   PMIx_Error_string(status));
	else if (!port)
		pmi_answer(call, PMI_FIELDS({ "info", "ok" }));
	else if (call->request.version == PMI_1)
		pmi_answer(call, PMI_FIELDS({ "info", "ok" }, { "port", port }));
	else
		pmi_answer(call,
			   PMI_FIELDS({ "found", "TRUE" }, { "port", port }, { "value", port }));
}

void pmi_on_publish(struct pmi_call *call)
{
	publish_in_text(NAME_PUBLISH, call->session->rank, name_of(call),
			pmi_value(&call->request, "port"), on_done, call);
}

void pmi_on_lookup(struct pmi_call *call)
{
	publish_in_text(NAME_LOOKUP, call->session->rank, name_of(call), NULL, on_done, call);
}

void pmi_on_unpublish(struct pmi_call *call)
{
	publish_in_text(NAME_UNPUBLISH, call->session->rank, name_of(call), NULL, on_done, call);
}
