/* A list of backends as people type it. Checking one loads nothing, so a root process may do it. */
#ifndef DCONN_UTIL_BACKEND_LIST_H
#define DCONN_UTIL_BACKEND_LIST_H

#include <stdbool.h>

#include <dconn/dconn.h>

/* The backend that is built into the library, and sends everything by the sideband. */
#define BACKEND_RELAY "relay"
#define MAX_BACKENDS 8
#define BACKEND_NAME_SIZE 32

struct backend_list {
	unsigned count;
	char names[MAX_BACKENDS][BACKEND_NAME_SIZE]; /* lower case, each once */
	bool named[MAX_BACKENDS];                    /* listed by name, and not only by "auto" */
};

/*
 * Names are separated by commas or spaces, and "auto" stands for all that were built. A name is
 * valid if it was built, or if `directory` holds a backend of that name.
 */
bool backend_list_parse(const char *text, const char *directory, struct backend_list *list,
			struct dconn_error *error);
/* Appends what "auto" stands for, as far as the list has room. */
bool backend_list_add_built(struct backend_list *list, struct dconn_error *error);
/* The caller frees it. NULL if out of memory. */
char *backend_path(const char *directory, const char *name);
bool backend_is_installed(const char *directory, const char *name);

#endif
