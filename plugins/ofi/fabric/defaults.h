/*
 * Settings that libfabric takes only from the environment.
 *
 * setenv() could free the list that another thread is reading. So while libfabric starts, `environ`
 * points to a longer copy, and afterwards all is as before, even if a provider has set a variable.
 * The user's own values win.
 */
#ifndef DCONN_OFI_DEFAULTS_H
#define DCONN_OFI_DEFAULTS_H

#include <stdbool.h>

/*
 * Any thread. A second caller waits until the first has called defaults_end(). False if out of
 * memory.
 */
bool defaults_begin(void);
void defaults_end(void);

#endif
