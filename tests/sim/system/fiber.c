#include "system/fiber.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <ucontext.h>

#include "arena.h"
#include "record.h"

#define STACK_SIZE ((size_t)256 << 10)
/* A multiple of any page size. */
#define GUARD_SIZE ((size_t)64 << 10)
/* ThreadSanitizer is slow to make one, but each use leaves it a few calls that never returned. */
#define USES_OF_IDENTITY 256

/* The sanitizers must be told of each switch. Without them, these are null. */
#define OF_SANITIZER(name) __asm__(name) __attribute__((weak))
void asan_leave(void **frames, const void *stack, size_t size)
	OF_SANITIZER("__sanitizer_start_switch_fiber");
void asan_arrive(void *frames, const void **old_stack, size_t *old_size)
	OF_SANITIZER("__sanitizer_finish_switch_fiber");
void asan_clear(const void *memory, size_t size) OF_SANITIZER("__asan_unpoison_memory_region");
void *tsan_current(void) OF_SANITIZER("__tsan_get_current_fiber");
void *tsan_create(unsigned flags) OF_SANITIZER("__tsan_create_fiber");
void tsan_destroy(void *identity) OF_SANITIZER("__tsan_destroy_fiber");
void tsan_switch(void *identity, unsigned flags) OF_SANITIZER("__tsan_switch_to_fiber");

/* Where a switch can go. */
struct place {
	ucontext_t context;
	const void *stack;
	size_t stack_size;
	void *asan_frames, *tsan_identity;
};

struct fiber {
	struct place own, resumer;
	void (*run)(void);
	char *stack;
	unsigned uses;
	struct fiber *next_spare;
};

static struct fiber *spares, *resumed;

static void arrive(struct place *here, struct place *from)
{
	if (asan_arrive)
		asan_arrive(here->asan_frames, &from->stack, &from->stack_size);
}

static void switch_places(struct place *here, struct place *there)
{
	if (asan_leave)
		asan_leave(&here->asan_frames, there->stack, there->stack_size);
	if (tsan_switch) {
		here->tsan_identity = tsan_current();
		tsan_switch(there->tsan_identity, 0);
	}
	swapcontext(&here->context, &there->context);
	arrive(here, there);
}

static void enter(void)
{
	arrive(&resumed->own, &resumed->resumer);
	resumed->run();
}

static struct fiber *allocate(void)
{
	struct fiber *fiber = or_fail(calloc(1, sizeof(*fiber)));
	char *area = mmap(NULL, GUARD_SIZE + STACK_SIZE, PROT_READ | PROT_WRITE,
			  MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);

	CHECK(area != MAP_FAILED && mprotect(area, GUARD_SIZE, PROT_NONE) == 0,
	      "the simulator has no room for a stack");
	fiber->own.stack = fiber->stack = area + GUARD_SIZE;
	fiber->own.stack_size = STACK_SIZE;
	return fiber;
}

static void prepare_context(struct fiber *fiber)
{
	ucontext_t *context = &fiber->own.context;

	getcontext(context);
	context->uc_stack = (stack_t){ .ss_sp = fiber->stack, .ss_size = STACK_SIZE };
	context->uc_link = NULL;
	makecontext(context, enter, 0);
	/* Or AddressSanitizer would wipe what it knows of the stack at each switch. */
	context->uc_stack = (stack_t){ 0 };
}

static void renew_identity(struct place *place)
{
	if (place->tsan_identity)
		tsan_destroy(place->tsan_identity);
	place->tsan_identity = tsan_create(0);
}

struct fiber *fiber_create(void (*run)(void))
{
	struct fiber *fiber = spares ? spares : allocate();

	spares = fiber->next_spare;
	fiber->run = run;
	if (tsan_create && fiber->uses++ % USES_OF_IDENTITY == 0)
		renew_identity(&fiber->own);
	prepare_context(fiber);
	return fiber;
}

void fiber_resume(struct fiber *fiber)
{
	resumed = fiber;
	switch_places(&fiber->resumer, &fiber->own);
}

void fiber_yield(struct fiber *fiber)
{
	switch_places(&fiber->own, &fiber->resumer);
}

void fiber_destroy(struct fiber *fiber)
{
	if (asan_clear)
		asan_clear(fiber->stack, STACK_SIZE);
	fiber->next_spare = spares;
	spares = fiber;
}

bool fibers_are_sanitized(void)
{
	return asan_leave || tsan_switch;
}
