#include "cmd/stacks/frames.h"

#include <ctype.h>
#include <dlfcn.h>
#include <elfutils/libdwfl.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <search.h>
#include <unistd.h>

#include "cmd/stacks/tracee.h"
#include "util/must.h"
#include "util/text.h"

#define MOST_FRAMES 128
#define MOST_NAME 120 /* a C++ template's name can fill pages */

struct unwinding {
	Dwarf_Addr addresses[MOST_FRAMES]; /* innermost first */
	size_t count;
};

/* A place in a program or a library. Ranks share most, and naming one can take long. */
struct frame {
	char *place; /* first: the key of the tree */
	char text[2 * MOST_NAME];
	bool is_in_libc, is_in_mpi, is_api_call;
};

static void *known_frames; /* a tsearch() tree */
static pid_t target;       /* for find_elf() */

/* By way of the process's own root, since it may be in a container. */
static int find_elf(Dwfl_Module *module, void **data, const char *name, Dwarf_Addr base,
		    char **file_name, Elf **elf)
{
	char path[PATH_MAX];
	int fd;

	text_format(path, sizeof(path), "/proc/%d/root%s", target, name);
	fd = name[0] == '/' && !text_begins_with(name, "/dev/") ? open(path, O_RDONLY | O_CLOEXEC)
								: -1;
	if (fd < 0)
		return dwfl_linux_proc_find_elf(module, data, name, base, file_name, elf);
	*file_name = strdup(name);
	return fd;
}

static int on_frame(Dwfl_Frame *frame, void *argument)
{
	struct unwinding *unwinding = argument;
	Dwarf_Addr address;
	bool is_exact;

	if (!dwfl_frame_pc(frame, &address, &is_exact))
		return DWARF_CB_ABORT;
	unwinding->addresses[unwinding->count++] = address - !is_exact; /* within the call */
	return unwinding->count < MOST_FRAMES ? DWARF_CB_OK : DWARF_CB_ABORT;
}

/* The process is held only for this, and not while its frames are named. */
static bool unwind(Dwfl *dwfl, struct unwinding *unwinding, struct dconn_error *why_not)
{
	struct tracee tracee = { .pid = target };
	const int error = dwfl_linux_proc_report(dwfl, target);

	if (error > 0)
		return tracee_explain(target, error, why_not);
	dwfl_report_end(dwfl, NULL, NULL);
	if (!tracee_hold(&tracee, why_not))
		return false;
	if (dwfl_linux_proc_attach(dwfl, target, true) == 0)
		dwfl_getthread_frames(dwfl, target, on_frame, unwinding);
	tracee_release(&tracee);
	return unwinding->count ||
	       error_set(why_not, "libdw cannot unwind it (%s)", dwfl_errmsg(-1));
}

/* MPI_Recv, PMIx_Fence and the like, but not a program's own mpi_worker or MPICH's MPIR_Wait. */
static bool is_api_call(const char *name)
{
	static const char *const prefixes[] = { "MPI_", "MPIX_", "PMIx_", "PMI_", "PMI2_" };

	for (size_t i = 0; i < COUNT_OF(prefixes); i++)
		if (text_begins_with(name, prefixes[i]))
			return isupper((unsigned char)name[strlen(prefixes[i])]);
	return false;
}

/* The caller frees it. A node that runs C++ has libstdc++, and no other needs it. */
static char *readable_name(const char *symbol)
{
	static char *(*demangle)(const char *name, char *buffer, size_t *size, int *status);
	char *name = must(strndup(symbol, strcspn(symbol, "@"))), *plain = NULL;

	if (text_begins_with(name, "PMPI_") || text_begins_with(name, "PMPIX_"))
		memmove(name, name + 1, strlen(name)); /* MPI's second name for each call */
	if (strcmp(name, "ompi_mpi_finalize") == 0)    /* Open MPI's MPI_Finalize jumps to it */
		text_format(name, strlen(name), "MPI_Finalize");
	if (!text_begins_with(name, "_Z"))
		return name;
	if (!demangle) {
		void *library = dlopen("libstdc++.so.6", RTLD_LAZY);

		*(void **)&demangle = library ? dlsym(library, "__cxa_demangle") : NULL;
	}
	if (demangle)
		plain = demangle(name, NULL, NULL, &(int){ 0 });
	if (!plain)
		return name;
	free(name);
	return plain;
}

/* Lines in MPI and in libc tell a user little, and their debugging data is slow to load. */
static void name_frame(struct frame *frame, Dwfl_Module *module, Dwarf_Addr address)
{
	const char *symbol = module ? dwfl_module_addrname(module, address) : NULL, *file = NULL;
	char *name = readable_name(symbol ? symbol : basename(frame->place));
	int number = 0;

	frame->is_in_libc = text_begins_with(basename(frame->place), "libc.so") ||
			    text_begins_with(basename(frame->place), "libc-");
	frame->is_in_mpi = text_begins_with(basename(frame->place), "libmpi");
	frame->is_api_call = is_api_call(name);
	text_format(frame->text, sizeof(frame->text), "%.*s", MOST_NAME, name);
	if (module && !frame->is_in_libc && !frame->is_in_mpi && !frame->is_api_call)
		file = dwfl_lineinfo(dwfl_module_getsrc(module, address), NULL, &number, NULL, NULL,
				     NULL);
	if (file)
		text_append(frame->text, sizeof(frame->text), " (%s:%d)", basename(file), number);
	text_blank_controls(frame->text);
	free(name);
}

static int compare_places(const void *a, const void *b)
{
	return strcmp(((const struct frame *)a)->place, ((const struct frame *)b)->place);
}

static const struct frame *frame_at(Dwfl *dwfl, Dwarf_Addr address)
{
	Dwfl_Module *module = dwfl_addrmodule(dwfl, address);
	Dwarf_Addr start = address;
	const char *file = dwfl_module_info(module, NULL, &start, NULL, NULL, NULL, NULL, NULL);
	struct frame *frame = must(calloc(1, sizeof(*frame))), *known;

	if (file && text_begins_with(file, "[vdso")) /* its name has the process's id */
		file = "vdso";
	frame->place =
		must(file ? text_create("%s+%#llx", file, (unsigned long long)(address - start))
			  : strdup("?"));
	known = *(struct frame **)must(tsearch(frame, &known_frames, compare_places));
	if (known == frame) {
		name_frame(frame, module, address);
	} else {
		free(frame->place);
		free(frame);
	}
	return known;
}

/* How many frames are left without those that call main(): _start, and then some of libc's. */
static size_t count_from_main(Dwfl *dwfl, const struct unwinding *unwinding)
{
	size_t count = unwinding->count - 1;

	while (count && frame_at(dwfl, unwinding->addresses[count - 1])->is_in_libc)
		count--;
	return count && count < unwinding->count - 1 ? count : unwinding->count;
}

/* The outermost call into MPI, or 0. One that has left by a jump has no frame of its own name. */
static size_t find_mpi_call(Dwfl *dwfl, const struct unwinding *unwinding, size_t count)
{
	size_t in_library = 0;

	while (count--) {
		const struct frame *frame = frame_at(dwfl, unwinding->addresses[count]);

		if (frame->is_api_call)
			return count;
		if (frame->is_in_mpi && !in_library)
			in_library = count;
	}
	return in_library;
}

static void write_program(FILE *stream)
{
	char link[sizeof("/proc/2147483647/exe")], path[PATH_MAX] = "";

	text_format(link, sizeof(link), "/proc/%d/exe", target);
	if (readlink(link, path, sizeof(path) - 1) < 0)
		path[0] = '\0';
	text_blank_controls(path);
	fputs(basename(path), stream);
}

static char *word_stack(Dwfl *dwfl, const struct unwinding *unwinding, bool is_full)
{
	const size_t end = count_from_main(dwfl, unwinding);
	const size_t first = is_full ? 0 : find_mpi_call(dwfl, unwinding, end);
	size_t size;
	char *text = NULL;
	FILE *stream = must(open_memstream(&text, &size));

	write_program(stream);
	for (size_t i = first; i < end; i++)
		fprintf(stream, "\n%s", frame_at(dwfl, unwinding->addresses[i])->text);
	fclose(stream);
	return must(text);
}

char *frames_read(pid_t pid, bool is_full, struct dconn_error *why_not)
{
	static const Dwfl_Callbacks callbacks = { .find_elf = find_elf,
						  .find_debuginfo = dwfl_standard_find_debuginfo };
	Dwfl *dwfl = must(dwfl_begin(&callbacks));
	struct unwinding unwinding = { .count = 0 };
	char *text;

	target = pid;
	text = unwind(dwfl, &unwinding, why_not) ? word_stack(dwfl, &unwinding, is_full) : NULL;
	dwfl_end(dwfl);
	return text;
}
