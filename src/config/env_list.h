/* The value of PMIxEnv: NAME=VALUE, with semicolons between. */
#ifndef DCONN_CONFIG_ENV_LIST_H
#define DCONN_CONFIG_ENV_LIST_H

#include <stdbool.h>

typedef void env_list_fn(char ***environment, const char *name, const char *value);

/*
 * Passes each item to `set`, trimmed. `list` and `set` may be NULL. False if an item is malformed;
 * the others are passed all the same.
 */
bool env_list_each(const char *list, env_list_fn *set, char ***environment);
/* Sets them in this process, before a second thread starts. */
void env_list_export(const char *list);

#endif
