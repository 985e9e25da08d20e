/* The pool's threads, as the system shows them. */
#ifndef DCONN_TESTS_THREADS_H
#define DCONN_TESTS_THREADS_H

#include <glob.h>
#include <stdio.h>
#include <string.h>

#define POOL_THREAD_PREFIX "dconn-pool-"

/* Of the whole process. A thread that was joined may be listed for a moment longer. */
static inline unsigned count_pool_threads(void)
{
	unsigned count = 0;
	glob_t files;

	glob("/proc/self/task/*/comm", 0, NULL, &files);
	for (size_t i = 0; i < files.gl_pathc; i++) {
		FILE *file = fopen(files.gl_pathv[i], "re");
		char name[32];

		if (!file)
			continue;
		count += fgets(name, sizeof(name), file) && strstr(name, POOL_THREAD_PREFIX);
		fclose(file);
	}
	globfree(&files);
	return count;
}

#endif
