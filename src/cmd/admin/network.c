/* dconn check: the interface, the RDMA devices and the memory that they may pin, the backends. */
#include <glob.h>
#include <sodium.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cmd/admin/check.h"
#include "cmd/admin/trial.h"
#include "cmd/check/backends.h"
#include "cmd/check/rights.h"
#include "config/backend_options.h"
#include "util/text.h"

#define DEVICES "/sys/class/infiniband/"
/* libfabric needs the most, a little over 8 MiB. */
#define ENOUGH_TO_LOCK_KIB 16384

/* Any user may read the limits of slurmd, which an agent inherits. */
static void read_limit_of(pid_t pid, struct rlimit *limit)
{
	static const char label[] = "Max locked memory";
	char line[256];
	FILE *file;

	text_format(line, sizeof(line), "/proc/%d/limits", pid);
	file = fopen(line, "re");
	while (file && fgets(line, sizeof(line), file)) {
		char *end;
		rlim_t soft;

		if (!text_begins_with(line, label))
			continue;
		soft = strtoull(line + strlen(label), &end, 10);
		limit->rlim_cur = limit->rlim_max =
			end == line + strlen(label) ? RLIM_INFINITY : soft;
	}
	if (file)
		(void)fclose(file);
}

void check_memory_lock(struct node_facts *facts)
{
	const char *whose = facts->slurmd ? "slurmd's" : "this shell's";
	unsigned long long kib;

	getrlimit(RLIMIT_MEMLOCK, &facts->memory_lock);
	if (facts->slurmd)
		read_limit_of(facts->slurmd, &facts->memory_lock);
	kib = facts->memory_lock.rlim_cur / 1024;
	if (facts->memory_lock.rlim_cur == RLIM_INFINITY)
		finding(FINDING_OK, "memory lock", "%s ulimit -l is unlimited", whose);
	else if (kib >= ENOUGH_TO_LOCK_KIB)
		finding(FINDING_OK, "memory lock", "%s ulimit -l is %llu KiB", whose, kib);
	else
		finding(access(DEVICES, F_OK) == 0 ? FINDING_WARNING : FINDING_NOTE, "memory lock",
			"%s ulimit -l is %llu KiB, too little for RDMA. For that, give slurmd's "
			"unit "
			"LimitMEMLOCK=infinity.",
			whose, kib);
}

/* The path ends in NAME/ports/PORT/state, and the file says "4: ACTIVE". */
static void check_port(const char *path)
{
	const char *name = path + strlen(DEVICES),
		   *port = strstr(name, "/ports/") + strlen("/ports/");
	FILE *file = fopen(path, "re");
	char state[64] = "", label[DEVICE_TEXT_SIZE];

	if (file) {
		if (!fgets(state, sizeof(state), file))
			state[0] = '\0';
		(void)fclose(file);
	}
	text_format(label, sizeof(label), "%.*s:%.*s", (int)strcspn(name, "/"), name,
		    (int)strcspn(port, "/"), port);
	if (strstr(state, ": ACTIVE"))
		finding(FINDING_OK, "device", "%s is active", label);
	else
		finding(FINDING_NOTE, "device",
			"%s is not active (%s). If it should be, see to its cable and subnet "
			"manager.",
			label, text_trim(state));
}

void check_devices(void)
{
	glob_t found;

	if (glob(DEVICES "*/ports/*/state", 0, NULL, &found) != 0) {
		finding(FINDING_NOTE, "device", "there is no RDMA device; tcp needs none");
		return;
	}
	for (size_t i = 0; i < found.gl_pathc; i++)
		check_port(found.gl_pathv[i]);
	globfree(&found);
}

void check_interface(const struct node_facts *facts)
{
	const struct settings *settings = &facts->settings;
	struct own_address own;
	struct dconn_error why;

	if (!own_address_of_task(&own, settings, &why))
		finding(settings->fallback ? FINDING_WARNING : FINDING_FAULT, "interface",
			"%s. Correct the setting, or bring the interface up.", why.text);
	else if (own.is_only)
		finding(FINDING_OK, "interface", "\"%s\" gives the address %s",
			settings->interfaces, own.address.text);
}

/*
 * With an agent's limit and rights. What may listen does so on loopback. The others get no address,
 * since a loopback address would keep ucx from looking for a fabric.
 */
static bool open_backend(const struct trial_plan *plan)
{
	const struct backend_trial *backend = plan->backend;
	const bool may_listen = !backend->fabric_only || rights_suit_root(backend->name);
	const struct own_address own =
		may_listen ? OWN_ADDRESS_LOOPBACK : (struct own_address){ 0 };
	struct settings settings = plan->facts->settings;
	struct dconn_error error = { "out of memory" };
	uint8_t secret[DCONN_SECRET_SIZE];
	struct dconn_options *options;
	struct dconn *dc;

	backend_trial_apply(backend, &settings);
	setrlimit(RLIMIT_MEMLOCK, &plan->facts->memory_lock);
	randombytes_buf(secret, sizeof(secret));
	options = dconn_options_create(0, 1, secret, NULL);
	if (options && backend_options_set(options, &settings, &own) == DCONN_OK &&
	    rights_drop_for(backend->name, &error) && dconn_open(options, &dc, &error) == DCONN_OK)
		return true;
	dprintf(STDERR_FILENO, "%s", error.text);
	return false;
}

/* Only a backend that was asked for is missed. */
static bool check_backend(const struct node_facts *facts, const struct backend_trial *backend)
{
	const enum severity severity = backend->is_wanted ? FINDING_WARNING : FINDING_NOTE;
	const char *name = backend->name;
	struct trial trial;

	if (strcmp(name, BACKEND_RELAY) == 0)
		return true;
	if (!backend_is_installed(facts->settings.backend_dir, name)) {
		finding(severity, "backend", "%s is not in %s. To use it, install its package.",
			name, facts->settings.backend_dir);
		return false;
	}
	trial_call(&trial, open_backend,
		   &(struct trial_plan){ .facts = facts, .backend = backend });
	if (trial.passed)
		finding(FINDING_OK, "backend", "%s starts", name);
	else
		finding(severity, "backend", "%s will not start (%s).%s", name, trial.output,
			backend->is_wanted ? " Mend that, or leave it out of DCONN_BACKEND." : "");
	return trial.passed;
}

/* Else a backend may fail here, and start for a job. */
static bool has_agents_limit(const struct node_facts *facts)
{
	struct rlimit own;

	return geteuid() == 0 || getrlimit(RLIMIT_MEMLOCK, &own) != 0 ||
	       own.rlim_max >= facts->memory_lock.rlim_cur;
}

void check_backends(const struct node_facts *facts)
{
	struct backend_trial trials[MAX_BACKENDS];
	const unsigned count = backend_trials_plan(&facts->settings, trials);
	bool any_starts = false;

	for (unsigned i = 0; i < count; i++)
		if (check_backend(facts, &trials[i]) && trials[i].is_listed)
			any_starts = true;
	if (!any_starts && !facts->settings.fallback)
		finding(has_agents_limit(facts) ? FINDING_FAULT : FINDING_WARNING, "backend",
			"none of %s starts, and there is no fallback. Mend one, or set "
			"DCONN_FALLBACK=yes.",
			facts->settings.backends);
}
