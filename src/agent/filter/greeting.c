#include "agent/filter/greeting.h"

#include <unistd.h>

#include "agent/agent.h"

#define KIND_PLAIN_CLIENT 0 /* the other kinds give their ids a second time */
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
	reader->rest = (struct bytes){ taken.data + size, reader->rest.size - size };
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

static void overwrite(uint8_t *body, struct bytes place, struct ids ids)
{
	if (place.size == sizeof(ids))
		memcpy(body + (place.data - body), &ids, sizeof(ids));
}

/* PMIx 6 adds the ids as attributes. Under another key, which keeps the size, they are ignored. */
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
	const struct bytes ids =
		take(&reader, read_u8(&reader) == KIND_PLAIN_CLIENT ? 0 : sizeof(struct ids));
	const char *nspace = take_text(&reader);

	greeting->rank = read_u32(&reader);
	greeting->release = release_of(take_text(&reader));
	greeting->encoding = encoding_of(take_text(&reader));
	if (read_u8(&reader) != BUFFER_WITHOUT_TYPES || strcmp(nspace, agent.job.nspace) != 0)
		return false;
	if (strcmp(security, "native") == 0)
		overwrite(body, credential, (struct ids){ geteuid(), getegid() });
	overwrite(body, ids, (struct ids){ htobe32(geteuid()), htobe32(getegid()) });
	hide_attribute(body + size - reader.rest.size, reader.rest.size, PMIX_USERID);
	hide_attribute(body + size - reader.rest.size, reader.rest.size, PMIX_GRPID);
	return true;
}
