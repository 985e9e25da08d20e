#include "head/services.h"

#include "head/state.h"

head_service_fn *const head_services[POST_KINDS] = {
	[POST_REPLY] = NULL,
};

void services_on_step_ended(struct head *head, uint32_t step)
{
	office_on_gone(head, (struct address){ step, POST_ALL });
}

void services_clear(struct head *head)
{
	office_on_gone(head, EVERY_AGENT);
}
