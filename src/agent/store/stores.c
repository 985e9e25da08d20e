#include "agent/store/stores.h"

#include <stdlib.h>
#include <sys/statvfs.h>

#include "agent/local/process.h"
#include "agent/store/ds21.h"
#include "agent/store/ds21_files.h"
#include "util/log.h"

#define SEPARATORS ", \t\r\n"

/*
 * A client of shmem2 has no way back if it cannot map the files, at the server's own address. It
 * also starts slower. So it is offered only where a copy in each rank would take 20 MiB and more.
 */
#define SHMEM2_FROM_RANKS 8192
/* More than its files take. libpmix would crash on a full disk. */
#define SHMEM2_BYTES_PER_RANK 8192

static struct {
	bool ds21, shmem2;
} offered;

/* The variable lists the stores to use or, after a '^', those not to. */
static bool is_allowed(const char *store)
{
	const char *list = getenv(STORES_VARIABLE);
	bool is_exclusion;

	list = list ? list + strspn(list, SEPARATORS) : "";
	is_exclusion = !*list || *list == '^';
	while (*(list += strspn(list, SEPARATORS "^"))) {
		const size_t length = strcspn(list, SEPARATORS);

		if (length == strlen(store) && strncasecmp(list, store, length) == 0)
			return !is_exclusion;
		list += length;
	}
	return is_exclusion;
}

void stores_configure_libpmix(void)
{
	const struct job *job = &this_agent.job;

	/* A shell's programs are all rank 0, and would read each other's values there. */
	offered.ds21 = is_allowed("ds21") && !job_has_one_task(job);
	/* libpmix makes the files under the path that the ranks are told. */
	offered.shmem2 = is_allowed("shmem2") && job->layout.rank_count >= SHMEM2_FROM_RANKS &&
			 strcmp(job_ranks_scratch_dir(job), job->scratch_dir) == 0;
	setenv(STORES_VARIABLE, offered.shmem2 ? "^ds12,ds21" : "hash", true);
}

static bool has_room(uint64_t bytes)
{
	struct statvfs disk;

	return statvfs(this_agent.job.scratch_dir, &disk) == 0 &&
	       (uint64_t)disk.f_bavail * disk.f_frsize >= bytes;
}

/* A client of shmem2 takes itself for one of the first application. */
void stores_prepare(void)
{
	const struct layout *layout = &this_agent.job.layout;

	offered.shmem2 = offered.shmem2 && layout->app_count == 1 &&
			 has_room((uint64_t)layout->rank_count * SHMEM2_BYTES_PER_RANK);
	offered.ds21 = offered.ds21 && has_room(ds21_estimate_size()) && ds21_files_create();
	log_info("ranks are offered the stores %s%shash", offered.ds21 ? "ds21, " : "",
		 offered.shmem2 ? "shmem2, " : "");
}

const char *stores_offer(const char *libpmix_has)
{
	if (offered.shmem2 && strstr(libpmix_has, "shmem2"))
		return offered.ds21 ? "ds21,shmem2,hash" : "shmem2,hash";
	return offered.ds21 ? "ds21,hash" : "hash";
}

/* A client prints a page about a store that is named here, and that its release lacks. */
const char *stores_to_load(void)
{
	return offered.ds21 || offered.shmem2 ? "^ds12" : "hash";
}

bool stores_offer_ds21(void)
{
	return offered.ds21;
}
