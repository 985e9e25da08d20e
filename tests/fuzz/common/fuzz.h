/*
 * What the fuzzers share. A fuzzer is a table of parts, and an input's first byte picks one. Its
 * main() is libFuzzer's, or that of replay.c. There is one thread.
 */
#ifndef DCONN_FUZZ_FUZZ_H
#define DCONN_FUZZ_FUZZ_H

#include <stdlib.h>
#include <stdnoreturn.h>

#include "util/macros.h"
#include "util/wire.h"

struct part {
	void (*run)(struct bytes input);
	void (*make_seeds)(void); /* calls sow() for each */
	void (*prepare)(void);    /* once, before all else; may be NULL */
};

#define MOST_PARTS 8

/* Each fuzzer defines these. A byte that names no part picks the first. */
extern const char fuzzer_name[];
extern const struct part *const fuzzer_parts[MOST_PARTS];

int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* Gives `take` each seed of each part, as a whole input. Returns their number. */
unsigned make_all_seeds(void (*take)(struct bytes seed));
/* These add a seed of the current part. The first frees the writer. */
void sow(struct writer *seed);
void sow_bytes(struct bytes seed);
void sow_text(const char *seed);

/* A property. It aborts, which libFuzzer takes for a finding. */
#define require(condition) ((condition) ? (void)0 : violated(#condition, __FILE__, __LINE__))
noreturn void violated(const char *property, const char *file, int line);

bool bytes_equal(struct bytes a, struct bytes b);
/* These two copy to the heap, so that a read past the end is seen. The caller frees. */
uint8_t *bytes_copy(struct bytes bytes);
char *bytes_as_text(struct bytes bytes);

/* Decodes, and if that succeeds encodes the result. */
typedef bool recode_fn(struct bytes input, struct writer *output);
/* What is accepted encodes to no more bytes, which are accepted and encode to themselves. */
void require_round_trip(recode_fn *recode, struct bytes input);

/*
 * A script is steps with a mark after each. Unlike lengths, marks survive a mutation that adds or
 * removes bytes. A step is its kind (1), its subject (1) and a body.
 */
struct step {
	uint8_t kind, subject;
	struct reader body;
};

void script_add(struct writer *script, uint8_t kind, uint8_t subject, struct bytes body);
/* The same for a writer, which it frees. */
void script_add_written(struct writer *script, uint8_t kind, uint8_t subject, struct writer *body);
/* A body lasts until `take` returns. */
void script_play(struct bytes script, void (*take)(struct step step));

#define BYTES(...)                                         \
	((struct bytes){ (const uint8_t[]){ __VA_ARGS__ }, \
			 sizeof((const uint8_t[]){ __VA_ARGS__ }) })
#define NO_BYTES ((struct bytes){ (const uint8_t *)"", 0 })

/*
 * For the linker's --wrap, which Makefile.inc must list: INSTEAD_OF(f) declares instead_of_f(),
 * which then gets the calls that other files make to f(). REAL(f) declares real_f().
 */
#define INSTEAD_OF(name) __typeof__(name) instead_of_##name __asm__("__wrap_" #name)
#define REAL(name) __typeof__(name) real_##name __asm__("__real_" #name)

#endif
