#include "agent/pmix/compat/greeting.h"

#include <unistd.h>

#include "agent/local/process.h"

#define KIND_PLAIN_CLIENT 0 /* the other kinds give their ids a second time */
/* These kinds of tool send no namespace or rank. */
#define KIND_LEGACY_TOOL 1
#define KIND_LEGACY_LAUNCHER 2
#define KIND_NEW_TOOL 3
#define KIND_NEW_LAUNCHER 6
#define BUFFER_WITHOUT_TYPES 1

struct ids {
	uint32_t user, group;
};

static struct bytes take(struct reader *reader, size_t size)
{
	const struct bytes taken = { reader->rest.data, size };

	reader->failed |= size > reader->rest.size;
	if (reader->failed)
		return (struct bytes){ 0 };
	reader->rest = bytes_skip(reader->rest, size);
	return taken;
}

static const char *take_text(struct reader *reader)
{
	const size_t length = strnlen((const char *)reader->rest.data, reader->rest.size);
	const struct bytes text = take(reader, length + 1);

	return text.data ? (const char *)text.data : "";
}

/* "4.2.2rc2" counts as 4.2.2. */
static uint32_t release_of(const char *text)
{
	uint32_t release = 0;

	for (int part = 0; part < 3; part++) {
		char *end;

		release = release << 8 | (uint8_t)strtoul(text, &end, 10);
		text = end + (*end == '.');
	}
	return release;
}

static enum encoding encoding_of(const char *name)
{
	static const char *const fixed_width[] = { "v20", "v21", "v3" };

	for (size_t i = 0; i < COUNT_OF(fixed_width); i++)
		if (strcmp(name, fixed_width[i]) == 0)
			return ENCODING_FIXED_WIDTH;
	return ENCODING_NATIVE;
}

static enum store store_of(const char *name)
{
	if (strcmp(name, "ds21") == 0)
		return STORE_DS21;
	return strcmp(name, "shmem2") == 0 ? STORE_SHMEM2 : STORE_HASH;
}

static bool has_name(uint8_t kind)
{
	return kind != KIND_LEGACY_TOOL && kind != KIND_LEGACY_LAUNCHER && kind != KIND_NEW_TOOL &&
	       kind != KIND_NEW_LAUNCHER;
}

static void overwrite(uint8_t *body, struct bytes place, struct ids ids)
{
	if (place.size == sizeof(ids))
		memcpy(body + (place.data - body), &ids, sizeof(ids));
}

/* PMIx 6 also sends the ids as attributes. Changing a key's first byte has libpmix ignore it. */
static void hide_attribute(uint8_t *attributes, size_t size, const char *key)
{
	uint8_t *found = memmem(attributes, size, key, strlen(key) + 1);

	if (found)
		*found = '_';
}

bool greeting_take(uint8_t *body, size_t size, struct greeting *greeting)
{
	struct reader reader = reader_of((struct bytes){ body, size });
	const char *security = take_text(&reader);
	const struct bytes credential = read_bytes(&reader);
	const uint8_t kind = read_u8(&reader);
	const struct bytes ids = take(&reader, kind == KIND_PLAIN_CLIENT ? 0 : sizeof(struct ids));
	const char *nspace = has_name(kind) ? take_text(&reader) : "";

	greeting->is_tool = strcmp(nspace, this_agent.job.nspace) != 0;
	greeting->rank = has_name(kind) ? read_u32(&reader) : PMIX_RANK_UNDEF;
	greeting->release = release_of(take_text(&reader));
	greeting->encoding = encoding_of(take_text(&reader));
	if (read_u8(&reader) != BUFFER_WITHOUT_TYPES)
		return false;
	if (greeting->is_tool)
		return greeting->encoding == ENCODING_NATIVE;
	greeting->store = store_of(take_text(&reader));
	if (strcmp(security, "native") == 0)
		overwrite(body, credential, (struct ids){ geteuid(), getegid() });
	overwrite(body, ids, (struct ids){ htobe32(geteuid()), htobe32(getegid()) });
	hide_attribute(body + size - reader.rest.size, reader.rest.size, PMIX_USERID);
	hide_attribute(body + size - reader.rest.size, reader.rest.size, PMIX_GRPID);
	return true;
}
