/*
 * An entry is its kind (1), its options (1), its owner (4) and its path, with a zero at the end.
 * The agent may be killed between any two bytes. So entries are only appended, or marked as done by
 * a write of one byte, or cut off the end; and a last entry that is incomplete does not count.
 */
#include "cleanup/record.h"

#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "util/macros.h"
#include "util/must.h"

#define MAX_RECORD ((size_t)64 << 20)
#define PATH_OFFSET 6

/* What is being removed, for is_kept(). */
struct removal {
	struct dir_rules rules;
	const struct cleanup_record *record;
	uint32_t owner;
};

/* Reads the entry at `*offset`, and moves that past it. False at the end. */
static bool next_entry(const struct cleanup_record *record, size_t *offset,
		       struct cleanup_entry *entry)
{
	const uint8_t *start, *end;

	if (record->size - *offset <= PATH_OFFSET)
		return false;
	start = record->copy + *offset;
	end = memchr(start + PATH_OFFSET, 0, record->size - *offset - PATH_OFFSET);
	if (!end)
		return false;
	*entry = (struct cleanup_entry){ start[0], start[1], load_u32(start + 2),
					 (const char *)start + PATH_OFFSET };
	*offset = (size_t)(end + 1 - record->copy);
	return true;
}

static bool has_entry(const struct cleanup_record *record, struct cleanup_entry wanted)
{
	struct cleanup_entry entry;

	for (size_t offset = 0; next_entry(record, &offset, &entry);)
		if (entry.kind == wanted.kind && entry.options == wanted.options &&
		    entry.owner == wanted.owner && strcmp(entry.path, wanted.path) == 0)
			return true;
	return false;
}

static void cut(struct cleanup_record *record, size_t size)
{
	if (ftruncate(record->fd, (off_t)size) == 0)
		record->size = size;
}

bool cleanup_record_add(struct cleanup_record *record, struct cleanup_entry entry)
{
	const size_t size = PATH_OFFSET + strlen(entry.path) + 1;
	uint8_t *start;

	if (has_entry(record, entry))
		return true;
	if (size > MAX_RECORD - record->size)
		return false;
	record->copy = must(realloc(record->copy, record->size + size));
	start = record->copy + record->size;
	start[0] = (uint8_t)entry.kind;
	start[1] = (uint8_t)entry.options;
	store_u32(start + 2, entry.owner);
	memcpy(start + PATH_OFFSET, entry.path, size - PATH_OFFSET);
	if (pwrite(record->fd, start, size, (off_t)record->size) != (ssize_t)size) {
		cut(record, record->size);
		return false;
	}
	record->size += size;
	return true;
}

bool cleanup_record_ignores(const struct cleanup_record *record, struct cleanup_entry wanted)
{
	const char *slash = strrchr(wanted.path, '/');
	struct cleanup_entry entry;

	for (size_t offset = 0; next_entry(record, &offset, &entry);) {
		const bool has_owner = entry.owner == wanted.owner || entry.owner == CLEANUP_STEP;

		if (entry.kind == CLEANUP_IGNORE &&
		    (strcmp(entry.path, wanted.path) == 0 ||
		     (has_owner && slash && strcmp(entry.path, slash + 1) == 0)))
			return true;
	}
	return false;
}

static bool is_kept(const struct dir_rules *rules, const char *path)
{
	const struct removal *removal = CONTAINER_OF(rules, struct removal, rules);

	return cleanup_record_ignores(
		removal->record, (struct cleanup_entry){ .owner = removal->owner, .path = path });
}

/* If any registration of a directory asks that it stay, it does. */
static bool leaves_top(const struct cleanup_record *record, const char *path)
{
	struct cleanup_entry entry;

	for (size_t offset = 0; next_entry(record, &offset, &entry);)
		if (entry.options & DIR_LEAVE_TOP && strcmp(entry.path, path) == 0)
			return true;
	return false;
}

static void remove_entry(const struct cleanup_record *record, struct cleanup_entry entry)
{
	struct removal removal = { { entry.options, is_kept }, record, entry.owner };

	if (cleanup_record_ignores(record, entry))
		return;
	if (entry.kind == CLEANUP_FILE) {
		unlink(entry.path);
		return;
	}
	if (leaves_top(record, entry.path))
		removal.rules.options |= DIR_LEAVE_TOP;
	dir_clear(entry.path, geteuid(), &removal.rules);
}

/* Marks them as done: another program may make a file of the same name. */
static void remove_all(struct cleanup_record *record, enum cleanup_kind kind, uint32_t owner)
{
	struct cleanup_entry entry;

	for (size_t start = 0, end = 0; next_entry(record, &end, &entry); start = end) {
		if (entry.kind != kind || (owner != CLEANUP_STEP && entry.owner != owner))
			continue;
		remove_entry(record, entry);
		if (pwrite(record->fd, &(uint8_t){ CLEANUP_DONE }, 1, (off_t)start) == 1)
			record->copy[start] = CLEANUP_DONE;
	}
}

/* The files go first, since they may be all that keeps a directory from being empty. */
void cleanup_record_run(struct cleanup_record *record, uint32_t owner)
{
	struct cleanup_entry entry;
	size_t needed = 0;

	remove_all(record, CLEANUP_FILE, owner);
	remove_all(record, CLEANUP_DIR, owner);
	for (size_t end = 0; owner != CLEANUP_STEP && next_entry(record, &end, &entry);)
		if (entry.kind != CLEANUP_DONE)
			needed = end;
	if (needed < record->size)
		cut(record, needed);
}

int cleanup_record_create(void)
{
	return memfd_create("dconn-cleanup", MFD_CLOEXEC);
}

static size_t size_of(int fd)
{
	struct stat status;

	if (fstat(fd, &status) != 0)
		return 0;
	return status.st_size < (off_t)MAX_RECORD ? (size_t)status.st_size : MAX_RECORD;
}

bool cleanup_record_is_empty(int fd)
{
	return size_of(fd) == 0;
}

void cleanup_record_finish(int fd)
{
	const size_t size = size_of(fd);
	struct cleanup_record record = { fd, size ? malloc(size) : NULL, 0 };
	const ssize_t got = record.copy ? pread(fd, record.copy, size, 0) : 0;

	if (got > 0) {
		record.size = (size_t)got;
		cleanup_record_run(&record, CLEANUP_STEP);
	}
	free(record.copy);
}
