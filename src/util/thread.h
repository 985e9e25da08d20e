#ifndef DCONN_UTIL_THREAD_H
#define DCONN_UTIL_THREAD_H

#include <pthread.h>
#include <stdbool.h>

#include <dconn/dconn.h>

/* Starts a named thread with every signal blocked: signals are the host program's business. */
bool thread_start(pthread_t *thread, const char *name, void *(*run)(void *), void *argument,
		  struct dconn_error *error);
/*
 * Also waits until the thread runs, for a caller that may fork. A thread that is still starting
 * holds locks, such as a sanitizer's, that would stay locked in the child.
 */
bool thread_start_and_wait(pthread_t *thread, const char *name, void *(*run)(void *),
			   void *argument, struct dconn_error *error);

#endif
