#include "head/services.h"

#include "head/services/barrier.h"
#include "head/services/client_log.h"
#include "head/services/proctable.h"
#include "head/services/signals.h"
#include "head/spawn/children.h"
#include "head/spawn/job_table.h"
#include "head/state.h"

head_service_fn *const head_services[POST_KINDS] = {
	[POST_NAMES] = name_desk_serve,     [POST_LOG] = logbook_serve,
	[POST_CENSUS] = census_serve,       [POST_SIGNAL] = signals_serve,
	[POST_SPAWN] = births_on_spawn,     [POST_ORDER] = births_on_order,
	[POST_READY] = births_on_ready,     [POST_RANKS_ENDED] = roster_on_ranks_ended,
	[POST_ENDING] = children_on_ending, [POST_FAREWELL] = children_on_farewell,
	[POST_MEET] = meetings_on_arrival,  [POST_STEPS] = census_serve_steps,
};

void services_on_step_ended(struct head *head, uint32_t step)
{
	name_desk_on_step_ended(&head->names, step);
	if (step != POST_ROOT) /* whose head stays, and whose agents have left one by one */
		office_on_gone(head, (struct address){ step, POST_ALL });
	roster_remove(head, step);
}

void services_clear(struct head *head)
{
	name_desk_clear(&head->names);
	office_on_gone(head, EVERY_AGENT);
	roster_remove(head, POST_ROOT);
}
