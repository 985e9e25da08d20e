#include "cmd/check/backends.h"

#include "util/text.h"

unsigned backend_trials_plan(const struct settings *settings,
			     struct backend_trial trials[MAX_BACKENDS])
{
	struct backend_list list;

	backend_list_parse(settings->backends, settings->backend_dir, &list, NULL);
	const unsigned listed = list.count;

	backend_list_add_built(&list, NULL);
	for (unsigned i = 0; i < list.count; i++) {
		trials[i] = (struct backend_trial){
			.is_listed = i < listed,
			/* PMIxDirectConnUCX puts ucx first, but asks for it only on a fabric. */
			.is_wanted = i == 0 ? !settings->fabric_only : list.named[i],
			.fabric_only = settings->fabric_only || !list.named[i],
		};
		text_format(trials[i].name, sizeof(trials[i].name), "%s", list.names[i]);
	}
	return list.count;
}

void backend_trial_apply(const struct backend_trial *trial, struct settings *settings)
{
	text_format(settings->backends, sizeof(settings->backends), "%s", trial->name);
	settings->fallback = false;
	settings->fabric_only = trial->fabric_only;
}
