#include "agent/services.h"

#include "agent/coll/cross_step.h"
#include "agent/control/control.h"
#include "agent/local/programs.h"
#include "agent/pmix/flow/drain.h"
#include "agent/pmix/queries/process_table.h"
#include "agent/pmix/server.h"
#include "agent/pmix/upcalls/job_control.h"
#include "agent/pmix/upcalls/notify.h"
#include "agent/status/describe.h"
#include "agent/store/namespace.h"

const struct agent_service agent_services[] = {
	CONTROL_SERVICES,
	{ TOPIC_NOTIFY, .serve = notify_on_message },
	{ TOPIC_DRAIN, .serve = drain_on_request },
	{ TOPIC_PROCTABLE, .serve = process_table_serve },
	{ TOPIC_STATUS, .serve = describe_serve },
	{ TOPIC_SIGNAL, .serve = job_control_on_signal },
	{ TOPIC_CONFIRM, .serve = cross_step_confirm },
	{ TOPIC_NEW_STEP, .serve = namespace_on_new_step },
	{ TOPIC_FIND_STEP, .serve = namespace_describe },
	{ TOPIC_STEP_FAILED, .serve = server_on_step_failed },
	{ TOPIC_STEP_GONE, .serve = namespace_on_step_gone },
	{ TOPIC_END_PROGRAM, .serve = program_serve_end },
	{ 0 },
};
