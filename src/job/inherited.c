#include "job/inherited.h"

#include <string.h>

#include "util/macros.h"
#include "util/text.h"

/* Only a launcher or a library sets these. Each is the start of a NAME=VALUE. */
/* clang-format off */
static const char *const never_the_users[] = {
	/* dconn, and any PMIx server */
	DEFAULT_PREFIX, "PMIX_BFROP_BUFFER_TYPE=", "PMIX_DSTORE_", "PMIX_GDS_MODULE=",
	"PMIX_HOSTNAME=", "PMIX_ID=", "PMIX_KEEPALIVE_PIPE=", "PMIX_LAUNCHER_", "PMIX_NAMESPACE=",
	"PMIX_PARAM_FILE_PASSED=", "PMIX_PTL_MODULE=", "PMIX_RANK=", "PMIX_SECURITY_MODE=",
	"PMIX_SERVER_", "PMIX_VERSION=",

	/* PMI servers. PMI_FD is not here, since a task has its own before it looks. */
	"PMI_CONTROL_", "PMI_HOSTNAME=", "PMI_ID=", "PMI_JOBID=", "PMI_LOCAL_", "PMI_PARENT_PREPUT=",
	"PMI_PORT=", "PMI_RANK=", "PMI_SHARED_SECRET=", "PMI_SIZE=", "PMI_SPAWNED=",
	"PMI_TOTALVIEW=", "PMI_UNIVERSE_SIZE=",

	/* Open MPI 4's mpirun and MPI_Init */
	"OMPI_MCA_ess_base_jobid=", "OMPI_MCA_ess_base_num_procs=", "OMPI_MCA_ess_base_vpid=",
	"OMPI_MCA_orte_app_num=", "OMPI_MCA_orte_base_applied_binding=",
	"OMPI_MCA_orte_bound_at_launch=", "OMPI_MCA_orte_ess_", "OMPI_MCA_orte_externally_bound=",
	"OMPI_MCA_orte_hnp_uri=", "OMPI_MCA_orte_jobfam_session_dir=", "OMPI_MCA_orte_launch=",
	"OMPI_MCA_orte_local_daemon_uri=", "OMPI_MCA_orte_node_regex=", "OMPI_MCA_orte_num_nodes=",
	"OMPI_MCA_orte_num_restarts=", "OMPI_MCA_orte_top_session_dir=",
	"OMPI_MCA_pmix=^s1,s2,cray,isolated", "OMPI_MCA_shmem_RUNTIME_QUERY_hint=",
	"ORTE_SCHIZO_DETECTION=",

	/* Both releases of Open MPI, and PRRTE */
	"OMPI_APP_CTX_NUM_PROCS=", "OMPI_ARGV=", "OMPI_COMMAND=", "OMPI_COMM_WORLD_",
	"OMPI_FILE_LOCATION=", "OMPI_FIRST_RANKS=", "OMPI_LIBDIR_LOC=", "OMPI_MCA_PREFIXES=",
	"OMPI_MCA_cpu_type=", "OMPI_MCA_initial_wdir=", "OMPI_MCA_num_procs=",
	"OMPI_MCA_num_restarts=", "OMPI_NUM_APP_CTX=", "OMPI_PARENT_PORT=", "OMPI_TOOL_NAME=",
	"OMPI_VERSION=", "OMPI_WORLD_", "OPAL_SYS_PARAMS_GIVEN=", "OPAL_USER_PARAMS_GIVEN=",
	"PRTE_LAUNCHED=", "PRTE_SHARED_FS=",

	/* Hydra, as MPICH, MVAPICH and Intel MPI have it */
	"HYDI_CONTROL_FD=", "HYDRA_BSTRAP_", "I_MPI_HYDRA_UUID=", "I_MPI_INFO_", "I_MPI_PIN_INFO=",
	"I_MPI_PIN_MAPPING=", "MPI_LOCALNRANKS=", "MPI_LOCALRANKID=", "MV2_COMM_WORLD_",

	/* Slurm's pmix, pmi2 and cray_shasta plugins */
	"SLURM_PMI2_", "SLURM_PMIXP_ABORT_AGENT_PORT=", "SLURM_PMIX_MAPPING_SERV=", "PALS_APID=",
	"PALS_APINFO=", "PALS_LOCAL_RANKID=", "PALS_NODEID=", "PALS_RANKID=", "PALS_SPOOL_DIR=",

	/* Flux. FLUX_URI stays, so that a rank can still reach the instance. */
	"FLUX_JOB_ID=", "FLUX_JOB_ID_PATH=", "FLUX_JOB_NNODES=", "FLUX_JOB_RANKS=", "FLUX_JOB_SIZE=",
	"FLUX_JOB_TMPDIR=", "FLUX_KVS_NAMESPACE=", "FLUX_PMI_LIBRARY_PATH=", "FLUX_TASK_",
	"OMPI_MCA_pmix=flux", "OMPI_MCA_schizo=flux",
};
/* clang-format on */

/* A user may set these too. They are not the user's if the environment has `evidence`. */
static const struct ambiguous {
	const char *start, *evidence;
	bool copies_evidence; /* and only if the two values are equal */
	const char *unless;   /* a variable that shows the evidence to be dconn's own; or NULL */
} ambiguous[] = {
	/* PMIx_Init copies its server's offer. A user would have chosen one method. */
	{ "PMIX_MCA_psec=munge,native", .evidence = "PMIX_SECURITY_MODE" },
	{ "OMPI_MCA_ess=", .evidence = "OMPI_MCA_orte_ess_num_procs" },
	{ "OMPI_MCA_orte_precondition_transports=", .evidence = "OMPI_MCA_orte_ess_num_procs" },
	{ "OMPI_MCA_mpi_oversubscribe=", .evidence = "OMPI_COMM_WORLD_RANK" },
	{ "OMPI_MCA_mca_base_component_path=", .evidence = "PRTE_LAUNCHED" },
	{ "OMPI_UNIVERSE_SIZE=", .evidence = "OMPI_COMM_WORLD_RANK" },
	{ "MPIR_CVAR_CH3_INTERFACE_HOSTNAME=", "MPI_LOCALRANKID",
	  .unless = "OMPI_COMM_WORLD_LOCAL_RANK" },
	{ "I_MPI_PMI_LIBRARY=", "FLUX_PMI_LIBRARY_PATH", .copies_evidence = true },
	{ "OMPI_MCA_btl_vader_backing_directory=", "FLUX_JOB_TMPDIR", .copies_evidence = true },
};

/* Each task runs this for every pair of its variables, and most differ in their first letter. */
static bool begins_with(const char *text, const char *start)
{
	return text[0] == start[0] && text_begins_with(text, start);
}

void variable_write(struct writer *answer, enum variable_action action, const char *name,
		    const char *value)
{
	write_u8(answer, (uint8_t)action);
	write_text(answer, name);
	write_text(answer, value);
}

const char *variable_find(const char *const *environment, const char *name)
{
	const size_t length = strlen(name);

	for (; environment && *environment; environment++)
		if (strncmp(*environment, name, length) == 0 && (*environment)[length] == '=')
			return *environment + length + 1;
	return NULL;
}

static bool has_evidence(const struct ambiguous *rule, const char *variable,
			 const char *const *environment)
{
	const char *evidence = begins_with(variable, rule->start)
				       ? variable_find(environment, rule->evidence)
				       : NULL;

	return evidence && !(rule->unless && variable_find(environment, rule->unless)) &&
	       (!rule->copies_evidence || strcmp(variable + strlen(rule->start), evidence) == 0);
}

static bool is_our_default(const char *variable, const char *const *environment)
{
	for (; *environment; environment++)
		if (begins_with(*environment, DEFAULT_PREFIX) &&
		    strcmp(*environment + strlen(DEFAULT_PREFIX), variable) == 0)
			return true;
	return false;
}

bool describes_outer_job(const char *variable, const char *const *environment)
{
	for (size_t i = 0; i < COUNT_OF(never_the_users); i++)
		if (begins_with(variable, never_the_users[i]))
			return true;
	for (size_t i = 0; i < COUNT_OF(ambiguous); i++)
		if (has_evidence(&ambiguous[i], variable, environment))
			return true;
	return is_our_default(variable, environment);
}
