#include "agent/services.h"

#include "agent/core/job_table.h"
#include "agent/data/dmodex.h"
#include "agent/pmix/upcalls/job_control.h"
#include "agent/pmix/upcalls/notify.h"
#include "agent/pmix/upcalls/process_table.h"

agent_service_fn *const agent_services[POST_KINDS] = {
	[POST_EVENT] = notify_on_message,      [POST_CENSUS] = process_table_on_census,
	[POST_SIGNAL] = job_control_on_signal, [POST_KIN] = kin_on_introduction,
	[POST_FETCH] = fetch_on_post,
};
