/* What other projects' libraries need before they can run under a sanitizer. */
#ifndef DCONN_TESTS_SANITIZERS_H
#define DCONN_TESTS_SANITIZERS_H

/* Before any backend is loaded, and while the process has one thread. */
void sanitizers_prepare(void);

#endif
