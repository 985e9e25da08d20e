#include "agent/store/ds21_files.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/queue.h>
#include <sys/stat.h>
#include <unistd.h>

#include "agent/local/process.h"
#include "util/text.h"

/* The names, sizes and structs are the clients'. They are the same from PMIx 2.2 to 4.2. */
#define DIRECTORY_FILE "initial-pmix_shared-segment-0"
#define LOCK_FILE "smlockseg-%s"
#define INDEX_FILE "smseg-%s-%zu"
#define DATA_FILE "smdataseg-%s-%zu"
#define DIRECTORY_SIZE 4096
#define SEGMENT_SIZE ((size_t)4 << 20)

struct directory {
	size_t nspace_count, is_full;
	char nspace[256];
	size_t session;
	int tracker;
	size_t index_segments;
	_Atomic size_t data_segments;
};

struct slot {
	size_t rank;
	_Atomic size_t offset, count;
};

/* Two mutexes for each program, of which it holds the second while it reads. */
struct locks {
	size_t file_size;
	uint32_t count;
	size_t mutex_size, mutexes_offset;
	_Atomic int32_t is_taken[];
};

/* Each segment begins with a word that only libpmix's own server uses. */
#define SEGMENT_START sizeof(size_t)
#define SLOTS_PER_SEGMENT ((SEGMENT_SIZE - SEGMENT_START) / sizeof(struct slot))
#define MUTEX_SIZE 64
/* A program never gives its lock back. One that finds none free keeps its own copies instead. */
#define SPARE_LOCKS 4096
#define SMALLEST_BLOCK 64
#define SIZE_CLASSES 128

struct block {
	SLIST_ENTRY(block) next;
	size_t offset;
	unsigned size_class;
};

SLIST_HEAD(blocks, block);

static const char *const folders[ENCODING_COUNT] = { "native", "fixed" };

static struct {
	int top, folders[ENCODING_COUNT];
	struct directory *directory;
	struct locks *locks;
	struct slot **index[ENCODING_COUNT]; /* by segment */
	int *data;                           /* descriptors, by segment */
	size_t end;                          /* of what is written */
	struct blocks retired, free[SIZE_CLASSES];
} files = { .end = SEGMENT_START };

struct name {
	char text[NAME_MAX + 1];
};

static struct name segment_name(bool is_index, size_t number)
{
	struct name name;

	text_format(name.text, sizeof(name.text), is_index ? INDEX_FILE : DATA_FILE,
		    this_agent.job.nspace, number);
	return name;
}

static struct name link_name(uint32_t rank)
{
	struct name name;

	text_format(name.text, sizeof(name.text), "%u", rank);
	return name;
}

static int make_folder(int parent, const char *name)
{
	return mkdirat(parent, name, S_IRWXU) == 0
		       ? openat(parent, name, O_PATH | O_DIRECTORY | O_CLOEXEC)
		       : -1;
}

/* `reserved` bytes get their space now, since a mapping faults if the disk is full. */
static int make_file(enum encoding encoding, const char *name, size_t size, size_t reserved)
{
	const int fd = openat(files.folders[encoding], name, O_RDWR | O_CREAT | O_CLOEXEC,
			      S_IRUSR | S_IWUSR);
	int error = fd < 0 || ftruncate(fd, (off_t)size) != 0 ? errno : 0;

	if (!error && reserved)
		error = posix_fallocate(fd, 0, (off_t)reserved);
	if (error && fd >= 0)
		close(fd);
	errno = error;
	return error ? -1 : fd;
}

static void *map_file(enum encoding encoding, const char *name, size_t size, size_t reserved)
{
	const int fd = make_file(encoding, name, size, reserved);
	void *start = MAP_FAILED;

	if (fd >= 0) {
		start = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
		close(fd);
	}
	return start == MAP_FAILED ? NULL : start;
}

static bool link_into_fixed(const char *name)
{
	char target[sizeof("../native/") + NAME_MAX];

	text_format(target, sizeof(target), "../%s/%s", folders[ENCODING_NATIVE], name);
	return symlinkat(target, files.folders[ENCODING_FIXED_WIDTH], name) == 0 || errno == EEXIST;
}

static size_t count_index_segments(void)
{
	return this_agent.job.layout.rank_count / SLOTS_PER_SEGMENT + 1;
}

static bool make_directory(void)
{
	files.directory = map_file(ENCODING_NATIVE, DIRECTORY_FILE, DIRECTORY_SIZE, DIRECTORY_SIZE);
	if (!files.directory)
		return false;
	files.directory->nspace_count = 1;
	files.directory->index_segments = count_index_segments();
	text_format(files.directory->nspace, sizeof(files.directory->nspace), "%s",
		    this_agent.job.nspace);
	return link_into_fixed(DIRECTORY_FILE);
}

/* A mutex of zeroes is a free one. */
static bool make_locks(void)
{
	const size_t ranks = job_local_ranks(&this_agent.job).count,
		     count = 4 * ranks + SPARE_LOCKS;
	const size_t start =
		((sizeof(struct locks) + count * sizeof(int32_t)) / MUTEX_SIZE + 1) * MUTEX_SIZE;
	const size_t size = start + 2 * count * MUTEX_SIZE;
	struct name name;

	text_format(name.text, sizeof(name.text), LOCK_FILE, this_agent.job.nspace);
	files.locks = map_file(ENCODING_NATIVE, name.text, size, start + 2 * ranks * MUTEX_SIZE);
	if (!files.locks)
		return false;
	*files.locks = (struct locks){ size, (uint32_t)count, MUTEX_SIZE, start };
	return link_into_fixed(name.text);
}

/* Nodes may share their scratch directory. */
static char *top_in(const char *scratch_dir)
{
	return must(text_create("%s/store-%u", scratch_dir, this_agent.job.auth.node));
}

bool ds21_files_create(void)
{
	const struct rank_list local = job_local_ranks(&this_agent.job);
	char *top = top_in(this_agent.job.scratch_dir);
	bool is_made = (files.top = make_folder(AT_FDCWD, top)) >= 0;

	free(top);
	for (enum encoding encoding = 0; is_made && encoding < ENCODING_COUNT; encoding++)
		is_made =
			(files.folders[encoding] = make_folder(files.top, folders[encoding])) >= 0;
	is_made = is_made && make_directory() && make_locks();
	for (uint32_t i = 0; is_made && i < local.count; i++)
		is_made = symlinkat(folders[ENCODING_NATIVE], files.top,
				    link_name(local.ranks[i]).text) == 0;
	return is_made;
}

char *ds21_files_path(uint32_t rank)
{
	char *top = top_in(job_ranks_scratch_dir(&this_agent.job));
	char *path = must(text_create("%s/%s", top, link_name(rank).text));

	free(top);
	return path;
}

bool ds21_files_direct(uint32_t rank, enum encoding encoding)
{
	const struct name name = link_name(rank);
	char target = '\0';

	if (readlinkat(files.top, name.text, &target, 1) == 1 && target == folders[encoding][0])
		return true;
	return symlinkat(folders[encoding], files.top, "new") == 0 &&
	       renameat(files.top, "new", files.top, name.text) == 0;
}

bool ds21_files_open_index(enum encoding encoding)
{
	const size_t count = count_index_segments();
	size_t slots = (size_t)this_agent.job.layout.rank_count + 1;

	files.index[encoding] = must(calloc(count, sizeof(struct slot *)));
	for (size_t i = 0; i < count; i++) {
		const size_t here = slots < SLOTS_PER_SEGMENT ? slots : SLOTS_PER_SEGMENT;
		size_t *segment = map_file(encoding, segment_name(true, i).text, SEGMENT_SIZE,
					   SEGMENT_START + here * sizeof(struct slot));

		if (!segment)
			return false;
		files.index[encoding][i] = (struct slot *)(segment + 1);
		slots -= here;
	}
	return true;
}

/* A reader may see the old place with the new count. If that is high, it stops at the end. */
void ds21_files_point(enum encoding encoding, uint32_t rank, struct chain chain)
{
	const size_t number = rank == PMIX_RANK_WILDCARD ? 0 : (size_t)rank + 1;
	struct slot *slot =
		&files.index[encoding][number / SLOTS_PER_SEGMENT][number % SLOTS_PER_SEGMENT];

	slot->rank = rank;
	if (chain.count > slot->count)
		atomic_store_explicit(&slot->count, chain.count, memory_order_release);
	atomic_store_explicit(&slot->offset, chain.offset, memory_order_release);
	atomic_store_explicit(&slot->count, chain.count, memory_order_release);
}

static bool add_data_segment(void)
{
	const size_t count = files.directory->data_segments;
	const struct name name = segment_name(false, count);

	files.data = must(reallocarray(files.data, count + 1, sizeof(*files.data)));
	files.data[count] = link_into_fixed(name.text)
				    ? make_file(ENCODING_NATIVE, name.text, SEGMENT_SIZE, 0)
				    : -1;
	files.directory->data_segments += files.data[count] >= 0;
	return files.data[count] >= 0;
}

/* A get maps the segments that there are when it begins, so one more is made than is in use. */
static size_t allocate(size_t size)
{
	size_t offset = files.end;

	if (offset % SEGMENT_SIZE + size >= SEGMENT_SIZE)
		offset = (offset / SEGMENT_SIZE + 1) * SEGMENT_SIZE + SEGMENT_START;
	while (files.directory->data_segments < offset / SEGMENT_SIZE + 2)
		if (!add_data_segment())
			return 0;
	files.end = offset + size;
	return offset;
}

static bool write_at(size_t offset, struct bytes block)
{
	const ssize_t written = pwrite(files.data[offset / SEGMENT_SIZE], block.data, block.size,
				       (off_t)(offset % SEGMENT_SIZE));

	if (written >= 0 && (size_t)written < block.size)
		errno = ENOSPC;
	return written >= 0 && (size_t)written == block.size;
}

size_t ds21_files_append(struct bytes block)
{
	const size_t offset = allocate(block.size);

	return offset && write_at(offset, block) ? offset : 0;
}

/* Eight classes for each doubling, so that at most an eighth is wasted. */
static size_t size_of_class(unsigned size_class)
{
	return ((size_t)SMALLEST_BLOCK / 8 << size_class / 8) * (8 + size_class % 8);
}

static unsigned class_of_size(size_t size)
{
	unsigned size_class = 0;

	while (size_of_class(size_class) < size)
		size_class++;
	return size_class;
}

size_t ds21_files_store(struct bytes block)
{
	const unsigned size_class = class_of_size(block.size);
	struct block *reused = SLIST_FIRST(&files.free[size_class]);
	const size_t offset = reused ? reused->offset : allocate(size_of_class(size_class));

	if (reused)
		SLIST_REMOVE_HEAD(&files.free[size_class], next);
	free(reused);
	if (!offset || write_at(offset, block))
		return offset;
	ds21_files_retire(offset, block.size);
	return 0;
}

void ds21_files_retire(size_t offset, size_t size)
{
	struct block *block =
		NEW(struct block, .offset = offset, .size_class = class_of_size(size));

	SLIST_INSERT_HEAD(&files.retired, block, next);
}

/*
 * The word that a mutex is locked by is in its first eight bytes, in glibc and in musl. Writing it
 * back makes sure that whoever locks it next sees the index as it is now.
 */
static bool is_any_reading(void)
{
	uint8_t *mutexes = (uint8_t *)files.locks + files.locks->mutexes_offset;

	for (size_t i = 0; i < files.locks->count && files.locks->is_taken[i]; i++) {
		_Atomic uint64_t *word = (_Atomic uint64_t *)(mutexes + (2 * i + 1) * MUTEX_SIZE);
		uint64_t unlocked = 0;

		if (!atomic_compare_exchange_strong(word, &unlocked, 0))
			return true;
	}
	return false;
}

void ds21_files_reclaim(void)
{
	struct block *block;

	if (SLIST_EMPTY(&files.retired) || is_any_reading())
		return;
	while ((block = SLIST_FIRST(&files.retired))) {
		SLIST_REMOVE_HEAD(&files.retired, next);
		SLIST_INSERT_HEAD(&files.free[block->size_class], block, next);
	}
}
