#include "agent/services.h"

#include "agent/control.h"
#include "agent/data/fetch.h"
#include "agent/events.h"
#include "agent/kin.h"
#include "agent/process_table.h"

agent_service_fn *const agent_services[POST_KINDS] = {
	[POST_EVENT] = events_on_letter,   [POST_CENSUS] = process_table_on_census,
	[POST_SIGNAL] = control_on_signal, [POST_KIN] = kin_on_introduction,
	[POST_FETCH] = fetch_on_post,
};
