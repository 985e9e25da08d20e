#include "fuzz.h"

#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "util/io.h"
#include "util/text.h"
#include "world.h"

/* So that no input takes long. */
#define MOST_STEPS 512

static const uint8_t mark[] = { 0xfe, 0xed, 0xfa, 0xce };

static struct {
	uint8_t part;
	unsigned count;
	void (*take)(struct bytes seed);
} sowing;

void violated(const char *property, const char *file, int line)
{
	dprintf(STDERR_FILENO, "%s:%d: this does not hold: %s\n", file, line, property);
	abort();
}

bool bytes_equal(struct bytes a, struct bytes b)
{
	return a.size == b.size && (!a.size || memcmp(a.data, b.data, a.size) == 0);
}

uint8_t *bytes_copy(struct bytes bytes)
{
	uint8_t *copy = calloc(bytes.size ? bytes.size : 1, 1);

	require(copy);
	return bytes.size ? memcpy(copy, bytes.data, bytes.size) : copy;
}

char *bytes_as_text(struct bytes bytes)
{
	char *text = strndup(bytes.size ? (const char *)bytes.data : "", bytes.size);

	require(text);
	return text;
}

void require_round_trip(recode_fn *recode, struct bytes input)
{
	struct writer once = { 0 }, twice = { 0 };

	if (recode(input, &once)) {
		require(writer_bytes(&once).size <= input.size);
		require(recode(writer_bytes(&once), &twice));
		require(bytes_equal(writer_bytes(&once), writer_bytes(&twice)));
	}
	writer_free(&once);
	writer_free(&twice);
}

void script_add(struct writer *script, uint8_t kind, uint8_t subject, struct bytes body)
{
	write_u8(script, kind);
	write_u8(script, subject);
	write_raw(script, body.data, body.size);
	write_raw(script, mark, sizeof(mark));
}

void script_add_written(struct writer *script, uint8_t kind, uint8_t subject, struct writer *body)
{
	script_add(script, kind, subject, writer_bytes(body));
	writer_free(body);
}

static void play_step(struct bytes bytes, void (*take)(struct step step))
{
	uint8_t *copy = bytes_copy(bytes);
	struct step step = { .body = reader_of((struct bytes){ copy, bytes.size }) };

	step.kind = read_u8(&step.body);
	step.subject = read_u8(&step.body);
	if (!step.body.failed)
		take(step);
	free(copy);
}

void script_play(struct bytes script, void (*take)(struct step step))
{
	for (unsigned count = 0; count < MOST_STEPS && script.size; count++) {
		const uint8_t *end = memmem(script.data, script.size, mark, sizeof(mark));
		const size_t size = end ? (size_t)(end - script.data) : script.size;
		const size_t used = end ? size + sizeof(mark) : size;

		play_step((struct bytes){ script.data, size }, take);
		script = (struct bytes){ script.data + used, script.size - used };
	}
}

void sow_bytes(struct bytes seed)
{
	struct writer input = { 0 };

	require(seed.data);
	write_u8(&input, sowing.part);
	write_raw(&input, seed.data, seed.size);
	sowing.count++;
	sowing.take(writer_bytes(&input));
	writer_free(&input);
}

void sow(struct writer *seed)
{
	sow_bytes(writer_bytes(seed));
	writer_free(seed);
}

void sow_text(const char *seed)
{
	sow_bytes((struct bytes){ (const uint8_t *)seed, strlen(seed) });
}

unsigned make_all_seeds(void (*take)(struct bytes seed))
{
	sowing.take = take;
	sowing.count = 0;
	for (sowing.part = 0; sowing.part < MOST_PARTS; sowing.part++)
		if (fuzzer_parts[sowing.part])
			fuzzer_parts[sowing.part]->make_seeds();
	return sowing.count;
}

static void save_seed(struct bytes seed)
{
	char *path = text_create("%s/seed-%u", getenv("FUZZ_SEEDS"), sowing.count);
	int fd = path ? open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666) : -1;

	require(fd >= 0 && write_all(fd, seed));
	close(fd);
	free(path);
}

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
	world_create();
	for (unsigned i = 0; i < MOST_PARTS; i++)
		if (fuzzer_parts[i] && fuzzer_parts[i]->prepare)
			fuzzer_parts[i]->prepare();
	if (getenv("FUZZ_SEEDS"))
		make_all_seeds(save_seed);
	return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct reader input = reader_of((struct bytes){ data, size });
	const uint8_t index = read_u8(&input);

	if (input.failed)
		return 0;
	world_enter();
	fuzzer_parts[index < MOST_PARTS && fuzzer_parts[index] ? index : 0]->run(input.rest);
	world_leave();
	return 0;
}
