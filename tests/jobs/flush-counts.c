/*
 * The agent ends by _exit(), which would lose the line counts of a build with --coverage. The build
 * tree's agent is linked with --wrap=_exit, and so writes them first.
 */
#include <stdnoreturn.h>

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

/* NULL unless the link asks for it, as contrib/coverage does. */
__attribute__((weak)) void __gcov_dump(void);

noreturn void __real__exit(int status);
noreturn void __wrap__exit(int status);

void __wrap__exit(int status)
{
	if (__gcov_dump)
		__gcov_dump();
	__real__exit(status);
}

/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
