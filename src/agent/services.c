#include "agent/services.h"

agent_service_fn *const agent_services[POST_KINDS] = {
	[POST_REPLY] = NULL,
};
