#include "agent/pmix/flow/spool.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "agent/local/process.h"
#include "util/text.h"

#define MAX_FILE ((off_t)1 << 30)
#define HOLE_SIZE ((off_t)1 << 20)

static struct {
	int fd;           /* -1 while nothing is in the file */
	off_t start, end; /* of what has yet to be taken from it */
	/* What the file had no room for. It comes after that, and has one for each paused rank. */
	STAILQ_HEAD(, spooled) overflow;
	size_t count;
	uint64_t size;
} spool = { .fd = -1, .overflow = STAILQ_HEAD_INITIALIZER(spool.overflow) };

static int open_file(void)
{
	char *path = must(text_create("%s/.events.XXXXXX", this_agent.job.scratch_dir));
	const int fd = mkostemp(path, O_CLOEXEC);

	if (fd >= 0)
		unlink(path);
	free(path);
	return fd;
}

static void close_file_if_empty(void)
{
	if (spool.fd < 0 || spool.start < spool.end)
		return;
	close(spool.fd);
	spool.fd = -1;
	spool.start = spool.end = 0;
}

static bool append(const struct spooled *item)
{
	const ssize_t size = (ssize_t)(sizeof(*item) + item->size);

	if (spool.fd < 0)
		spool.fd = open_file();
	if (spool.end - spool.start + size > MAX_FILE ||
	    pwrite(spool.fd, item, (size_t)size, spool.end) != size) {
		close_file_if_empty();
		return false;
	}
	spool.end += size;
	return true;
}

void spool_add(const struct caller *caller, struct bytes body)
{
	struct spooled *item = must(calloc(1, sizeof(*item) + body.size));

	item->caller = *caller;
	item->size = body.size;
	memcpy(item->body, body.data, body.size);
	spool.count++;
	spool.size += body.size;
	if (STAILQ_EMPTY(&spool.overflow) && append(item)) {
		free(item);
		return;
	}
	STAILQ_INSERT_TAIL(&spool.overflow, item, in_order);
	connection_pause(caller);
}

static void read_start(void *data, size_t size)
{
	if (pread(spool.fd, data, size, spool.start) != (ssize_t)size)
		agent_cannot("Check TmpFS there, or SLURM_PMIX_TMPDIR.",
			     "read back its ranks' events from %s (%s)", this_agent.job.scratch_dir,
			     strerror(errno));
}

static struct spooled *take_from_file(void)
{
	const off_t freed = spool.start / HOLE_SIZE * HOLE_SIZE;
	struct spooled header, *item;

	read_start(&header, sizeof(header));
	item = must(malloc(sizeof(*item) + header.size));
	read_start(item, sizeof(*item) + header.size);
	spool.start += (off_t)(sizeof(*item) + header.size);
	if (spool.start - freed >= HOLE_SIZE) /* gives the space back */
		fallocate(spool.fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, freed,
			  spool.start - freed);
	close_file_if_empty();
	return item;
}

static struct spooled *take_from_overflow(void)
{
	struct spooled *item = STAILQ_FIRST(&spool.overflow);

	STAILQ_REMOVE_HEAD(&spool.overflow, in_order);
	if (STAILQ_EMPTY(&spool.overflow))
		connection_resume_all();
	return item;
}

struct spooled *spool_take(void)
{
	struct spooled *item = spool.fd >= 0 ? take_from_file() : take_from_overflow();

	spool.count--;
	spool.size -= item->size;
	return item;
}

uint64_t spool_size(void)
{
	return spool.size;
}

size_t spool_count(void)
{
	return spool.count;
}
