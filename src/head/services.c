#include "head/services.h"

#include "head/census.h"
#include "head/logbook.h"
#include "head/signals.h"
#include "head/state.h"

head_service_fn *const head_services[POST_KINDS] = {
	[POST_NAMES] = name_desk_serve,
	[POST_LOG] = logbook_serve,
	[POST_CENSUS] = census_serve,
	[POST_SIGNAL] = signals_serve,
};

void services_on_step_ended(struct head *head, uint32_t step)
{
	name_desk_on_step_ended(&head->names, step);
	office_on_gone(head, (struct address){ step, POST_ALL });
}

void services_clear(struct head *head)
{
	name_desk_clear(&head->names);
	office_on_gone(head, EVERY_AGENT);
}
