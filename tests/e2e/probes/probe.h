/*
 * What the PMIx probes share. A probe is a table of checks, run as "PROBE CHECK [ARG]..." under
 * any PMIx launcher. A check that fails prints "FAIL ..." and exits 1.
 */
#ifndef PROBE_H
#define PROBE_H

#include <pmix.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct check {
	const char *name;
	void (*run)(void);
};

/* Each probe defines this. A row of zeros ends it. */
extern const struct check checks[];

/* Set before a check runs. job is the wildcard over all size ranks. */
extern pmix_proc_t self, job;
extern uint32_t size;

/* The check's arguments count from 0. arg() gives NULL past the last. */
const char *arg(int index);
uint32_t arg_number(int index, uint32_t fallback);

_Noreturn void fail(const char *what, const char *why);
void must(pmix_status_t status, const char *what);
#define MUST(call) must(call, #call)
void expect_status(pmix_status_t status, pmix_status_t wanted, const char *what);

double now_us(void);
void *allocate(size_t count, size_t each);
pmix_proc_t proc_of(pmix_rank_t rank);
pmix_info_t flag(const char *key);
pmix_status_t fence(const pmix_proc_t *procs, size_t count, bool collect);

/* Waits until the test makes this file, in the working folder. */
void await_file(const char *name);

/* Lets time pass as a check's input, as when a rank must come late. Not to wait for an event. */
void hold_for_ms(unsigned ms);

/*
 * A card is card_bytes bytes that do not compress, and differ by rank and by round.
 * verify_card() fetches it if need be, unless it must have come with a fence.
 */
extern size_t card_bytes;
enum card_source {
	CARD_FETCHED,
	CARD_COLLECTED,
};
void put_card(uint32_t round);
void verify_card(pmix_rank_t rank, uint32_t round, enum card_source source);

/*
 * Finalizes and exits 0. For a check that must skip the fence over all ranks that ends
 * the others.
 */
_Noreturn void leave(void);

#endif
