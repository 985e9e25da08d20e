/* A PMI rank's init, finalize and abort, which count as those of a PMIx rank do. */
#include "agent/control/control.h"
#include "agent/core/ranks.h"
#include "agent/core/report.h"
#include "agent/local/process.h"
#include "agent/local/programs.h"
#include "agent/pmi/handlers.h"
#include "agent/pmi/pmi.h"
#include "pmi/abort.h"
#include "util/text.h"

/*
 * MPICH sends an init each time that it opens a session with none open, and one finalize as it
 * exits. An init from another process shows that the first has died, since a task's programs share
 * its socket.
 */
static void begin(const struct pmi_call *call)
{
	struct pmi_session *session = call->session;

	if (session->active && (call->follows_own || session->job_name))
		return;
	if (session->active)
		control_on_connection_lost(&this_agent, session->rank);
	session->active = true;
	if (!session->is_apart)
		pmi_session_share(session);
	ranks_on_init(&this_agent, session->rank, PROTOCOL_PMI);
}

/*
 * MPICH 5 and Flux both ask for 1.1. MPICH uses barriers over groups only if the answer is 1.2, and
 * Flux refuses any answer but 1.1. Each takes the first pmi_subversion that it finds, and only to
 * MPICH is a space after a backslash part of a value. So this answer gives each what it needs.
 */
static void answer_version_1(struct pmi_call *call)
{
	pmi_answer(call, PMI_FIELDS({ "pmi_version", "1" }, { "also", "\\ pmi_subversion=1" },
				    { "pmi_subversion", "2" }));
}

void pmi_on_init(struct pmi_call *call)
{
	const char *asked = pmi_value(&call->request, "pmi_version");
	uint32_t version;

	if (!text_to_number(asked, PMI_1, PMI_2, &version)) {
		pmi_refuse(call, "PMI version %s is not supported, only 1 and 2", asked);
		return;
	}
	report_client(&this_agent, (struct client_kind){ PROTOCOL_PMI, version });
	begin(call);
	if (version == PMI_1)
		answer_version_1(call);
	else
		pmi_answer(call, PMI_FIELDS({ "pmi_version", "2" }, { "pmi_subversion", "0" }));
}

void pmi_on_full_init(struct pmi_call *call)
{
	const struct layout *layout = &this_agent.job.layout;
	const struct pmi_number rank = pmi_number(call->session->rank),
				size = pmi_number(layout->rank_count),
				app = pmi_number(layout->app_of[call->session->rank]);
	const struct pmi_field fields[] = {
		{ "pmi-version", "2" },    { "pmi-subversion", "0" },
		{ "rank", rank.text },     { "size", size.text },
		{ "appnum", app.text },    { "debugged", "FALSE" },
		{ "pmiverbose", "FALSE" }, { "spawner-jobid", pmi_parent_job() },
	};

	pmi_answer(call, fields, COUNT_OF(fields) - !pmi_parent_job());
}

static void let_go(void *call)
{
	pmi_answer(call, NULL, 0);
}

void pmi_on_finalize(struct pmi_call *call)
{
	call->session->active = false;
	program_on_finalize(call->session->program);
	if (control_on_finalize(&this_agent, call->session->rank))
		control_flush(&this_agent, let_go, call);
	else
		let_go(call);
}

static void abort_step(const struct pmi_call *call)
{
	const struct ending ending =
		pmi_abort_ending(&call->request, call->session->rank, job_host(&this_agent.job));

	agent_fault(&this_agent, &ending);
	pmi_session_stop_reading(call->session);
}

/* MPICH 4.0 waits for an answer, and exits when the connection ends instead. */
void pmi_on_abort(struct pmi_call *call)
{
	if (call->session->is_apart) {
		program_on_abort(call->session->program);
		pmi_session_hang_up(call->session);
	} else {
		abort_step(call);
	}
	pmi_drop(call);
}
