#include "config/env_list.h"

#include <stdlib.h>
#include <string.h>

#include "util/text.h"

bool env_list_each(const char *list, env_list_fn *set, char ***environment)
{
	char *copy = strdup(list ? list : ""), *rest = copy, *item;
	bool well_formed = copy != NULL;

	while ((item = strsep(&rest, ";"))) {
		const char *name = text_trim(strsep(&item, "="));

		if (!name[0] != !item)
			well_formed = false;
		else if (item && set)
			set(environment, name, text_trim(item));
	}
	free(copy);
	return well_formed;
}

static void set_own(char ***unused, const char *name, const char *value)
{
	setenv(name, value, true);
}

void env_list_export(const char *list)
{
	env_list_each(list, set_own, NULL);
}
