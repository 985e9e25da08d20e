#include "cmd/run/spawn.h"

#include <errno.h>
#include <sys/param.h>

#include "cmd/run/request/machine.h"
#include "job/host_list.h"
#include "util/text.h"

static bool is_this_machine(const struct layout *layout, const char *name)
{
	for (dconn_node node = 0; node < layout->node_count; node++)
		if (strcmp(name, layout->hosts[node]) == 0)
			return true;
	return machine_has_name(name);
}

static bool asks_for_this_machine(const struct layout *layout, const struct spawn_request *spawn,
				  struct dconn_error *error)
{
	for (uint32_t i = 0; i < spawn->app_count; i++) {
		const struct spawn_app *app = &spawn->apps[i];
		struct host_list hosts;

		if (!host_list_open(&hosts, app->hosts, app->size, NULL))
			continue; /* it names none */
		while (host_list_next(&hosts))
			if (!is_this_machine(layout, hosts.name))
				return error_set(
					error, "%s is not this machine, the one host of dconn run",
					hosts.name);
	}
	return true;
}

/* Children get as many nodes as they can fill, up to our own number. The root keeps the time. */
enum spawn_fault spawn_plan(const struct run_request *root, const struct layout *layout,
			    const struct spawn_request *spawn, struct command *command,
			    struct dconn_error *error)
{
	if (spawn->rank_count > MAX_SIMULATED_RANKS) {
		error_set(error, "%u ranks are more than the %d that dconn run holds",
			  spawn->rank_count, MAX_SIMULATED_RANKS);
		return SPAWN_NO_ROOM;
	}
	if (!asks_for_this_machine(layout, spawn, error))
		return SPAWN_NO_HOST;
	command_use_own_program(command, program_invocation_short_name);
	if (!is_mpiexec(program_invocation_short_name))
		command_add(command, "run");
	command_add(command, "--nodes=%u", MIN(spawn->rank_count, layout->node_count));
	command_add(command, "--ranks=%u", spawn->rank_count);
	command_add(command, "--usize=%u", MAX(spawn->rank_count, root->universe_size));
	command_add(command, "--timeout=0");
	if (root->goes_on)
		command_add(command, "--no-kill");
	if (root->labels_rank)
		command_add(command, "--prepend-rank");
	if (root->tags)
		command_add(command, "--tag-output");
	return SPAWN_FINE;
}
