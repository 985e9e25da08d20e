# Running the end-to-end tests on a build with AddressSanitizer and UBSan, for "run".
# shellcheck shell=bash

# sanitizers_set_up STAGE: sends every process's reports to STAGE/reports.
sanitizers_set_up() {
	local stage=$1 log=log_path=$1/reports/log:log_exe_name=1 program

	mkdir -m 1777 "$stage/reports"
	cp "$E2E_SOURCE/tests/e2e/leaks.supp" "$stage"
	# Slurm frees little before it exits, so only our own programs look for leaks.
	echo detect_leaks=1 | tee "$stage/dconn.options" >"$stage/dconn-agent.options"
	export ASAN_OPTIONS=$log:handle_abort=1:detect_leaks=0:include_if_exists=$stage/%b.options
	export LSAN_OPTIONS=suppressions=$stage/leaks.supp:print_suppressions=0
	# Beside ASan, GCC's UBSan writes to stderr and passes its log_path to ASan, which logs the abort.
	export UBSAN_OPTIONS=$log:abort_on_error=1:print_stacktrace=1

	# These load the plugin, which needs the runtime loaded first. The tasks are spared it.
	export SLURM_EXPORT_ENV=ALL,LD_PRELOAD=
	for program in srun slurmd slurmctld; do
		printf '#!/bin/sh\nLD_PRELOAD=%s exec %s "$@"\n' "$E2E_ASAN" "$(command -v $program)" \
			>"$stage/bin/$program"
		chmod +x "$stage/bin/$program"
	done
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
