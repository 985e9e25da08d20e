/* main() where there is no libFuzzer: runs the files named, or else the seeds and past findings. */
#include <fcntl.h>
#include <glob.h>
#include <stdio.h>
#include <unistd.h>

#include "fuzz.h"
#include "util/io.h"
#include "util/text.h"

static void run(struct bytes input)
{
	uint8_t *copy = bytes_copy(input);

	LLVMFuzzerTestOneInput(copy, input.size);
	free(copy);
}

static void run_files(char *const *paths, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		const int fd = open(paths[i], O_RDONLY | O_CLOEXEC);
		struct writer input = { 0 };

		dprintf(STDOUT_FILENO, "%s\n", paths[i]);
		require(fd >= 0);
		read_all(fd, &input);
		close(fd);
		run(writer_bytes(&input));
		writer_free(&input);
	}
}

static size_t run_findings(void)
{
	char *pattern = text_create("%s/%s-*", FINDINGS_DIR, fuzzer_name);
	glob_t found = { 0 };
	size_t count;
	int result;

	require(pattern);
	result = glob(pattern, GLOB_ERR, NULL, &found);
	require(result == 0 || result == GLOB_NOMATCH);
	count = found.gl_pathc;
	run_files(found.gl_pathv, count);
	globfree(&found);
	free(pattern);
	return count;
}

int main(int argc, char **argv)
{
	unsigned seeds;

	LLVMFuzzerInitialize(&argc, &argv);
	if (argc > 1) {
		run_files(argv + 1, (size_t)argc - 1);
		return EXIT_SUCCESS;
	}
	seeds = make_all_seeds(run);
	require(seeds > 0);
	printf("%s: %u seeds and %zu past findings pass\n", fuzzer_name, seeds, run_findings());
	return EXIT_SUCCESS;
}
