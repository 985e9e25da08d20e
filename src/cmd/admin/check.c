/* dconn check: whether this node is ready, and under a launcher whether the nodes connect. */
#include "cmd/admin/check.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cmd/admin/admin.h"
#include "cmd/admin/trial.h"
#include "cmd/check/pairs.h"
#include "config/env_list.h"
#include "job/release.h"
#include "util/text.h"

#define REINSTALL "Install dconn again, all of one release."

/* A shell under srun --pty has a server too, but no peers. */
static bool has_peers(void)
{
	const char *size = getenv("PMI_SIZE");

	return getenv("PMIX_NAMESPACE") && !(size && strcmp(size, "1") == 0);
}

/* An agent's line ends with its protocol. */
static bool has_own_protocol(const char *line)
{
	const char *found = strstr(line, own_release.protocol);

	return found && !found[strlen(own_release.protocol)];
}

static void check_agent(void)
{
	struct trial trial;

	trial_run(&trial, (const char *[]){ DCONN_AGENT_PATH, "--version", NULL });
	if (!trial.passed)
		finding(FINDING_FAULT, "agent", "it will not run (%s). " REINSTALL, trial.output);
	else if (!has_own_protocol(trial.output))
		finding(FINDING_FAULT, "agent",
			"it is %s, but this is " RELEASE_FORMAT ". " REINSTALL, trial.output,
			RELEASE_WORDS(&own_release));
	else
		finding(FINDING_OK, "agent", "%s", trial.output);
}

/* On one node, so that no backend is needed. */
static void check_server(void)
{
	struct trial trial;

	trial_run(&trial, (const char *[]){ "/proc/self/exe", "run", "true", NULL });
	if (trial.passed)
		finding(FINDING_OK, "server", "an agent starts its PMIx server, and runs a task");
	else
		finding(FINDING_FAULT, "server", "\"dconn run true\" fails: %s", trial.output);
}

static void check_files(const struct site *site)
{
	if (site->unread.text[0])
		finding(FINDING_FAULT, "settings",
			"cannot read %s. Mend that, or set SLURM_CONF to the right file.",
			site->unread.text);
	if (site->misspelt[0])
		finding(FINDING_WARNING, "settings",
			"there is no key %s. Correct it in %s; dconn config lists the keys.",
			site->misspelt, site->mpi_conf);
}

static bool check_settings(struct node_facts *facts)
{
	const struct settings *settings = &facts->settings;
	struct dconn_error error;

	check_files(&facts->site);
	if (settings_find_misspelt(&error))
		finding(FINDING_WARNING, "settings", "%s", error.text);
	if (!settings_load(&facts->settings, (const char *const *)facts->site.settings, &error)) {
		finding(FINDING_FAULT, "settings", "%s. Correct it.", error.text);
		return false;
	}
	if (!has_peers() && !settings_check_trace(settings, &error))
		finding(FINDING_FAULT, "settings", "%s. Name another file.", error.text);
	if (settings->job_complaint.text[0])
		finding(FINDING_WARNING, "settings", "%s", settings->job_complaint.text);
	if (settings->site_complaint.text[0])
		finding(FINDING_WARNING, "settings", "%s", settings->site_complaint.text);
	finding(FINDING_OK, "settings", "backends %s, %s fallback; dconn config shows all",
		settings->backends, settings->fallback ? "with" : "without");
	return true;
}

/* The programs that we try get the site's settings, and do not write over the user's trace. */
static void export_settings(const struct site *site)
{
	for (enum setting_id id = 0; id < SETTING_COUNT; id++)
		if (setting_table[id].variable && site->settings[id] &&
		    !setting_is_given(setting_variable(id)))
			setenv(setting_table[id].variable, site->settings[id], true);
	unsetenv(setting_table[SETTING_TRACE].variable);
}

static void check_node(struct node_facts *facts, bool has_settings)
{
	check_agent();
	check_reach("agent", DCONN_AGENT_PATH);
	if (has_settings && !findings_count(FINDING_FAULT))
		check_server();
	check_find_slurmd(facts);
	check_slurm(facts);
	check_directories(facts);
	check_ports(facts);
	check_memory_lock(facts);
	check_devices();
	if (has_settings) {
		check_interface(facts);
		check_backends(facts);
	}
}

static int sum_up(void)
{
	const unsigned faults = findings_count(FINDING_FAULT);

	say_to(stdout, "%s is %s; faults: %u, warnings: %u", site_node_name(),
	       faults ? "NOT READY" : "ready", faults, findings_count(FINDING_WARNING));
	return faults ? EXIT_FAILURE : EXIT_SUCCESS;
}

/* The pairs are tried by a program that links libpmix. */
static int go_on_to_pairs(const struct node_facts *facts)
{
	char numbers[PAIRS_ARGUMENTS][sizeof("4294967295")];
	const unsigned values[PAIRS_ARGUMENTS] = {
		[PAIRS_FIRST_PORT] = facts->ports.first,
		[PAIRS_LAST_PORT] = facts->ports.last,
		[PAIRS_FAULTS] = findings_count(FINDING_FAULT),
	};

	for (size_t i = 0; i < PAIRS_ARGUMENTS; i++)
		text_format(numbers[i], sizeof(numbers[i]), "%u", values[i]);
	execl(DCONN_BENCH_PATH, PAIRS_NAME, numbers[0], numbers[1], numbers[2], NULL);
	finding(FINDING_FAULT, "pairs", "cannot run %s (%s). " REINSTALL, DCONN_BENCH_PATH,
		strerror(errno));
	return EXIT_FAILURE;
}

/* Under dconn run, all nodes are this machine. */
static bool speaks_for_node(void)
{
	const char *namespace = getenv("PMIX_NAMESPACE");
	const bool is_simulated = namespace && text_begins_with(namespace, "dconn.");
	const char *index = getenv(is_simulated ? "PMIX_RANK" : "SLURM_LOCALID");

	return !index || strcmp(index, "0") == 0;
}

int check_command(void)
{
	struct node_facts facts = { 0 };
	bool has_settings;

	site_read(&facts.site);
	env_list_export(facts.site.settings[SETTING_ENV]);
	if (has_peers())
		findings_speak_for(site_node_name());
	if (speaks_for_node()) {
		has_settings = check_settings(&facts);
		export_settings(&facts.site);
		check_node(&facts, has_settings);
	} else {
		export_settings(&facts.site);
	}
	site_free(&facts.site);
	if (has_peers())
		return go_on_to_pairs(&facts);
	if (!speaks_for_node())
		return EXIT_SUCCESS;
	finding(FINDING_NOTE, "pairs",
		"to try the network: srun --mpi=pmix_dconn -N 2 dconn check");
	return sum_up();
}
