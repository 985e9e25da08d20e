/* What a PMI rank can ask about its job. */
#include "agent/codec/pmi_mapping.h"
#include "agent/local/process.h"
#include "agent/pmi/handlers.h"

void pmi_on_get_maxes(struct pmi_call *call)
{
	pmi_answer(call, PMI_FIELDS({ "kvsname_max", pmi_number(PMI_MAX_JOB_NAME).text },
				    { "keylen_max", pmi_number(PMI_MAX_KEY).text },
				    { "vallen_max", pmi_number(PMI_MAX_VALUE).text }));
}

void pmi_on_get_appnum(struct pmi_call *call)
{
	uint32_t app = this_agent.job.layout.app_of[call->session->rank];

	pmi_answer(call, PMI_FIELDS({ "appnum", pmi_number(app).text }));
}

static const char *universe_size(void)
{
	static struct pmi_number size;

	size = pmi_number(job_universe_size(&this_agent.job));
	return size.text;
}

void pmi_on_get_universe_size(struct pmi_call *call)
{
	pmi_answer(call, PMI_FIELDS({ "size", universe_size() }));
}

const char *pmi_job_name(const struct pmi_session *session)
{
	return session->job_name ? session->job_name : this_agent.job.nspace;
}

void pmi_on_get_job_name(struct pmi_call *call)
{
	const char *name = call->request.version == PMI_1 ? "kvsname" : "jobid";

	pmi_answer(call, PMI_FIELDS({ name, pmi_job_name(call->session) }));
}

static const char *process_mapping(void)
{
	static char text[PMI_MAPPING_SIZE];
	static bool fits;

	if (!text[0])
		fits = pmi_mapping_of(&this_agent.job.layout, text);
	return fits ? text : NULL;
}

const char *pmi_job_attribute(const char *key)
{
	if (strcmp(key, "PMI_process_mapping") == 0)
		return process_mapping();
	if (strcmp(key, "universeSize") == 0)
		return universe_size();
	return strcmp(key, "hasNameServ") == 0 ? "TRUE" : NULL;
}

void pmi_on_get_job_attribute(struct pmi_call *call)
{
	pmi_answer_get(call, pmi_job_attribute(pmi_value(&call->request, "key")));
}

void pmi_answer_get(struct pmi_call *call, const char *value)
{
	if (call->request.version == PMI_2 && value)
		pmi_answer(call, PMI_FIELDS({ "found", "TRUE" }, { "value", value }));
	else if (call->request.version == PMI_2)
		pmi_answer(call, PMI_FIELDS({ "found", "FALSE" }));
	else if (value)
		pmi_answer(call, PMI_FIELDS({ "value", value }));
	else
		pmi_refuse(call, "%s is not found", pmi_value(&call->request, "key"));
}
