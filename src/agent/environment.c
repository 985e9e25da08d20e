#include "agent/environment.h"

#include <inttypes.h>
#include <pmix.h>
#include <pmix_server.h>
#include <sodium.h>

#include "agent/local/binding.h"
#include "agent/local/process.h"
#include "agent/local/ulfm.h"
#include "agent/pmi/pmi.h"
#include "agent/pmi/port.h"
#include "agent/pmix/server.h"
#include "agent/store/ds21_files.h"
#include "agent/store/stores.h"
#include "config/own_address.h"
#include "job/inherited.h"
#include "util/text.h"

/* A value of the user's own stays. */
static void suggest(struct writer *variables, const char *name, const char *value)
{
	variable_write(variables, VARIABLE_DEFAULT, name, value);
}

/*
 * A client whose libpmix lacks a security method that it is offered prints a page about it. The
 * server keeps the others for tools, which are offered nothing and pick their own.
 */
static const char *amend(const char *name, const char *value)
{
	if (strcmp(name, "PMIX_GDS_MODULE") == 0)
		return stores_offer(value);
	return strcmp(name, "PMIX_SECURITY_MODE") == 0 && strstr(value, "native") ? "native"
										  : value;
}

static void add_stores(struct writer *variables, uint32_t rank)
{
	static const char *const ds21_formats[] = { "INITIAL_SEG_SIZE", "NS_META_SEG_SIZE",
						    "NS_DATA_SEG_SIZE", "SM_USE_LINEAR_SEARCH" };
	char *path;

	variable_write(variables, VARIABLE_SET, STORES_VARIABLE, stores_to_load());
	if (!stores_offer_ds21())
		return;
	path = ds21_files_path(rank);
	variable_write(variables, VARIABLE_SET, "PMIX_DSTORE_21_BASE_PATH", path);
	for (size_t i = 0; i < COUNT_OF(ds21_formats); i++)
		variable_write(variables, VARIABLE_UNSET, ds21_formats[i], "");
	free(path);
}

static void add_pmix(struct writer *variables, uint32_t rank)
{
	char **list = NULL;
	pmix_status_t status;
	pmix_proc_t proc;

	PMIX_LOAD_PROCID(&proc, this_agent.job.nspace, rank);
	status = PMIx_server_setup_fork(&proc, &list);
	if (status != PMIX_SUCCESS)
		agent_cannot("", "prepare rank %u (%s)", rank, PMIx_Error_string(status));
	for (char **entry = list; entry && *entry; entry++) {
		char *equals = strchr(*entry, '=');

		if (equals) {
			*equals = '\0';
			variable_write(variables, VARIABLE_SET, *entry, amend(*entry, equals + 1));
		}
		free(*entry);
	}
	free(list);
	suggest(variables, MESSAGE_LIMIT_VARIABLE, MESSAGE_LIMIT_MIB);
}

static void add_number(struct writer *variables, const char *name, uint32_t number)
{
	char text[sizeof("4294967295")];

	text_format(text, sizeof(text), "%u", number);
	variable_write(variables, VARIABLE_SET, name, text);
}

/* The task sets PMI_FD itself. A client that finds it would not look for the port. */
static void add_pmi(struct writer *variables, uint32_t rank)
{
	const char *port = job_has_one_task(&this_agent.job) ? pmi_port_open() : NULL;

	if (port) {
		variable_write(variables, VARIABLE_SET, "PMI_PORT", port);
		variable_write(variables, VARIABLE_UNSET, "PMI_FD", "");
	}
	add_number(variables, "PMI_RANK", rank);
	add_number(variables, "PMI_SIZE", this_agent.job.layout.rank_count);
	add_number(variables, "PMI_SPAWNED", pmi_parent_job() != NULL);
	/* MPICH 5.0.2 will not choose between two offers. Its other names for this one win. */
	suggest(variables, "MPICH_PMI_VERSION", "1");
}

/* A launcher, its daemon, or a shell for a person. Their own ranks would inherit our numbers. */
static bool starts_ranks_itself(const struct job *job)
{
	static const char *const launchers[] = { "mpirun", "mpiexec", "hydra_", "orted", "prted" };
	static const char *const shells[] = { "bash", "sh", "zsh", "csh", "tcsh", "ksh", "fish" };
	const char *arguments = strchrnul(job->command, ' '), *name = arguments;
	bool is_interactive = job_has_one_task(job);

	while (name > job->command && name[-1] != '/')
		name--;
	for (size_t i = 0; i < COUNT_OF(launchers); i++)
		if (text_begins_with(name, launchers[i]))
			return true;
	for (const char *word = arguments; *word; word = strchrnul(word + 1, ' '))
		is_interactive &= word[1] == '-';
	for (size_t i = 0; is_interactive && i < COUNT_OF(shells); i++)
		if (text_begins_with(name, shells[i]) && name + strlen(shells[i]) == arguments)
			return true;
	return false;
}

/*
 * For the scripts that choose a rank's GPU. OMPI_COMM_WORLD_RANK and OMPI_COMM_WORLD_SIZE stay
 * unset: libraries take those for a sign of Open MPI's own launcher.
 */
static void add_local_rank(struct writer *variables, uint32_t rank)
{
	const struct rank_list local = job_local_ranks(&this_agent.job);
	const uint32_t index = rank_list_find(local, rank);

	if (starts_ranks_itself(&this_agent.job))
		return;
	add_number(variables, "OMPI_COMM_WORLD_LOCAL_RANK", index);
	add_number(variables, "OMPI_COMM_WORLD_LOCAL_SIZE", local.count);
	add_number(variables, "MPI_LOCALRANKID", index);
	add_number(variables, "MPI_LOCALNRANKS", local.count);
}

/* PSM2's job key. The head's key is the same on all nodes, and new in each step. */
static void add_transport_key(struct writer *variables)
{
	char key[sizeof("0123456789abcdef-0123456789abcdef")];
	uint8_t hash[2 * sizeof(uint64_t)];

	crypto_generichash(hash, sizeof(hash), (const uint8_t *)&this_agent.job.auth.head_key,
			   sizeof(this_agent.job.auth.head_key), NULL, 0);
	text_format(key, sizeof(key), "%016" PRIx64 "-%016" PRIx64, load_u64(hash),
		    load_u64(hash + sizeof(uint64_t)));
	suggest(variables, "OMPI_MCA_orte_precondition_transports", key);
}

/*
 * Open MPI 4 takes itself for a singleton under a launcher that it does not know. The nodes must
 * not meet in each other's shared memory, and they can reach each other by loopback.
 */
static void add_for_simulated_nodes(struct writer *variables)
{
	suggest(variables, "OMPI_MCA_schizo", "^orte,slurm");
	suggest(variables, "OMPI_MCA_btl_vader_backing_directory", this_agent.job.scratch_dir);
	suggest(variables, "OMPI_MCA_btl_tcp_if_include", "lo");
}

/*
 * Without these, Open MPI 5.0 hangs or crashes after a loss. Its collectives of han make
 * communicators of their own, which do not survive one. And before 5.0.10, a rank misses the loss
 * of a peer that it has yet to talk to, unless it sets up all peers at the start.
 */
static void add_for_ulfm(struct writer *variables)
{
	suggest(variables, "OMPI_MCA_coll_han_priority", "0");
	suggest(variables, "OMPI_MCA_mpi_add_procs_cutoff", "2147483647");
}

/* Under dconn run these are those of a Slurm task that started it, and the same on every rank. */
static void remove_slurm_task(struct writer *variables)
{
	static const char *const names[] = { "SLURM_GTIDS", "SLURM_LOCALID", "SLURM_PROCID",
					     "SLURM_TASK_PID" };

	for (size_t i = 0; i < COUNT_OF(names); i++)
		variable_write(variables, VARIABLE_UNSET, names[i], "");
}

/* For dconn check and dconn bench, which run as tasks. It may be empty. */
static const char *node_address(void)
{
	const struct job *job = &this_agent.job;
	static struct own_address own;
	static bool is_chosen;

	if (!is_chosen && this_agent.settings.interfaces[0] && !job->simulated)
		own_address_choose(&own, &this_agent.settings, job->node_address, NULL, NULL);
	is_chosen = true;
	return own.is_only ? own.address.text : job->node_address;
}

void environment_write(uint32_t rank, struct writer *answer)
{
	struct writer variables = { 0 };

	add_pmix(&variables, rank);
	add_stores(&variables, rank);
	add_pmi(&variables, rank);
	add_local_rank(&variables, rank);
	add_transport_key(&variables);
	variable_write(&variables, VARIABLE_SET, NODE_ADDRESS_VARIABLE, node_address());
	if (binding_is_oversubscribed()) /* Open MPI 4 does not read PMIX_NODE_OVERSUBSCRIBED */
		suggest(&variables, "OMPI_MCA_mpi_oversubscribe", "1");
	if (ulfm_is_on_for_job())
		add_for_ulfm(&variables);
	if (this_agent.job.simulated) {
		add_for_simulated_nodes(&variables);
		remove_slurm_task(&variables);
	}
	write_bytes(answer, must_write(&variables));
	writer_free(&variables);
}
