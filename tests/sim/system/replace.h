#ifndef DCONN_SIM_SYSTEM_REPLACE_H
#define DCONN_SIM_SYSTEM_REPLACE_H

/*
 * Declares simulated_NAME, which gets the library's calls of NAME. Makefile.inc must have the
 * linker wrap that name.
 */
#define REPLACE(name) __typeof__(name) simulated_##name __asm__("__wrap_" #name)
/* Declares real_NAME, the function that was replaced. */
#define KEEP_REAL(name) __typeof__(name) real_##name __asm__("__real_" #name)

#endif
