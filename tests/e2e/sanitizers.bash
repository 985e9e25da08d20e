# Running jobs on a build with AddressSanitizer and UBSan, for "run" and for tests/jobs/run.
# shellcheck shell=bash

# preload STAGE PROGRAM LIBRARIES: puts a wrapper first in PATH.
preload() {
	# shellcheck disable=SC2016 # the wrapper expands it, to keep what a test preloads
	printf '#!/bin/sh\nLD_PRELOAD="%s $LD_PRELOAD" exec %s "$@"\n' "$3" "$(command -v "$2")" >"$1/wrapper"
	install "$1/wrapper" "$1/bin/$2"
}

# sanitizers_set_up STAGE: sends every process's reports to STAGE/reports.
sanitizers_set_up() {
	local stage=$1 log=log_path=$1/reports/log:log_exe_name=1

	mkdir -m 1777 "$stage/reports"
	cp "${BASH_SOURCE[0]%/*}/leaks.supp" "$stage"
	# Slurm frees little before it exits, so only our own programs look for leaks.
	echo detect_leaks=1 | tee "$stage/dconn.options" >"$stage/dconn-agent.options"
	export ASAN_OPTIONS=$log:handle_abort=1:detect_leaks=0:include_if_exists=$stage/%b.options
	ASAN_OPTIONS+=:intercept_tls_get_addr=0 # as for the unit tests
	export LSAN_OPTIONS=suppressions=$stage/leaks.supp:print_suppressions=0
	# Beside ASan, GCC's UBSan writes to stderr and passes its log_path to ASan, which logs the abort.
	export UBSAN_OPTIONS=$log:abort_on_error=1:print_stacktrace=1
}

# sanitizers_wrap_slurm STAGE: has Slurm's programs load the runtime that the plugin needs.
sanitizers_wrap_slurm() {
	local stage=$1 slurm prefix plugins

	# srun gets the whole runtime, and spares the tasks it.
	export SLURM_EXPORT_ENV=ALL,LD_PRELOAD=
	preload "$stage" srun "$E2E_ASAN"
	# ASan's malloc can deadlock in the child of a threaded process, and the daemons fork all the
	# time. With libc's malloc in front, the plugin is checked there for all but heap errors.
	# Slurm's library goes before libc, because both define error().
	ASAN_OPTIONS+=:verify_asan_link_order=0
	slurm=$(ldd "$(command -v slurmd)" | awk '/libslurm/ { print $3 }')
	# The tests look for Slurm's plugins and headers beside the slurmd on PATH, which is in STAGE.
	prefix=$(realpath "$(command -v slurmd)")
	plugins=$(find "${prefix%/*/*}"/lib* -name mpi_pmi2.so -printf %h -quit)
	mkdir -p "$stage/lib/slurm"
	ln -s -t "$stage/lib/slurm" "$plugins"/*.so
	ln -s "${prefix%/*/*}/include" "$stage/include"
	preload "$stage" slurmctld "$slurm:libc.so.6:$E2E_ASAN"
	preload "$stage" slurmd "$slurm:libc.so.6:$E2E_ASAN"
}

# sanitizers_are_silent STAGE: prints the reports, and fails if there are any.
sanitizers_are_silent() {
	local reports
	mapfile -t reports < <(grep -rlE 'ERROR|runtime error' "$1/reports")
	if ((${#reports[@]} == 0)); then
		echo "ok - the sanitizers report nothing"
		return
	fi
	echo "not ok - the sanitizers wrote ${#reports[@]} reports; the first are:"
	head -v -n 60 "${reports[@]:0:5}"
	return 1
}
