# Starting a job as an ordinary user, and assertions on how it went. Every test file loads this,
# those of tests/jobs too.
# shellcheck shell=bash

AS_USER=(setpriv --reuid=nobody --regid=nogroup --clear-groups)
# Makes a client pack as PMIx 3 does. Later ones go by the newest address that they are offered.
# shellcheck disable=SC2034 # for the test files
AS_PMIX3=(env -u PMIX_SERVER_URI61 -u PMIX_SERVER_URI51 -u PMIX_SERVER_URI41 -u PMIX_SERVER_URI4
	PMIX_MCA_bfrops=v3)

# Each test works in a new folder, which the job's user can write from every node.
enter_test_folder() {
	folder=$(mktemp -d "${LAB:-${TMPDIR:-/var/tmp}}${LAB:+/work}/dconn-test.XXXXXX")
	chmod 1777 "$folder"
	cd "$folder" || return
	export HOME=$folder
}

# bats shows what teardown prints only if the test has failed.
leave_test_folder() {
	if [[ ${job_pid-} ]]; then
		kill "$job_pid" 2>/dev/null || true
		finish
	fi
	tail -v -n 40 out err 2>/dev/null || true
	cd / && rm -rf "$folder"
}

fail() {
	echo "$*" >&2
	return 1
}

now_ms() { echo $((${EPOCHREALTIME/./} / 1000)); }
start_clock() { clock=$(now_ms); }
stop_clock() { elapsed_ms=$(($(now_ms) - clock)); }

# eventually COMMAND...: repeats it until it succeeds, for WAIT_LIMIT seconds at most.
eventually() {
	local limit=${WAIT_LIMIT:-20}
	local deadline=$((SECONDS + limit))
	until "$@"; do
		((SECONDS < deadline)) || fail "still false after $limit s: $*" || return
		sleep 0.05
	done
}

# start COMMAND...: runs it in the background, into the files "out" and "err". It reads $INPUT.
start() {
	echo "\$ $*"
	: >out
	start_clock
	timeout --foreground --kill-after=5 "${JOB_LIMIT:-60}" "${AS_USER[@]}" "$@" \
		<"${INPUT:-/dev/null}" >out 2>err 3>&- &
	job_pid=$!
}

# Waits for the job, and sets status.
finish() {
	status=0
	wait "$job_pid" || status=$?
	stop_clock
	job_pid=
}

launch() {
	start "$@"
	finish
}

# The process id of the command that start was given.
launcher_pid() { grep -ls "^PPid:\s*$job_pid\$" /proc/[0-9]*/status | cut -d/ -f3; }

# has_lines COUNT REGEX [FILE]
has_lines() { (($(grep -cE -- "$2" "${3:-out}") == $1)); }
await_running() { eventually has_lines 1 '^running$'; }

# Each test file has a process namespace of its own, so these are its own agents. One that has ended
# is a zombie until its slurmstepd has too.
agents() { pgrep --exact --runstates R,S,D,T,t dconn-agent; }
has_agents() { (($(agents | wc -l) == $1)); }

# Whether the installed libpmix has the shared store of PMIx 2 to 4.
has_ds21() { pkg-config --max-version=4.99 pmix; }

backend_dir() { pkg-config --variable=backenddir dconn; }

# A folder with that backend alone, which is quick to check.
only_tcp() {
	mkdir -p backends
	ln -sf "$(backend_dir)/tcp.so" backends
	echo "$PWD/backends"
}

# as_release VERSION PROTOCOL FILE COPY: a program or the plugin, as another release. Each new number
# must be as long as the old. With no PROTOCOL, that stays.
as_release() {
	local own
	own=$(dconn --version | cut -d' ' -f2)
	sed -E "s/${own//./\\.}([,\x00])/$1\1/g; ${2:+s/protocol [0-9]+\\x00/protocol $2\\x00/g}" "$3" >"$4"
	chmod 755 "$4"
	! cmp -s "$3" "$4"
}

assert_equal() { [[ $1 == "$2" ]] || fail "got \"$1\", expected \"$2\""; }
assert_status() { ((status == $1)) || fail "the exit status is $status, expected $1"; }
assert_lines() { has_lines "$@" || fail "expected $1 lines that match: $2"; }
assert_within_5s() { ((elapsed_ms < 5000)) || fail "it took $elapsed_ms ms"; }

# Not the statuses that mean that the job ran into its time limit.
assert_failed() {
	((status != 0 && status != 124 && status != 137)) || fail "the exit status is $status"
}

assert_silent() { assert_lines 0 'dconn: ' err; }

# assert_messages COUNT: a report counts as one, with its indented rows.
assert_messages() { assert_lines "$1" 'dconn: [^ ]' err; }

# assert_says REGEX: dconn printed one message, and it matches.
assert_says() {
	assert_messages 1
	assert_lines 1 "^dconn: .*$1" err
}

# assert_ended_by REGEX: dconn's one line gives this cause, and ends the step.
assert_ended_by() { assert_says "$1.*; ending step [0-9]+"; }

# assert_passed CHECK RANKS: a probe succeeded.
assert_passed() {
	assert_status 0
	assert_lines 0 '^FAIL'
	assert_lines 1 "^ok $1, $2 ranks\$"
}

# assert_connected_by BACKEND: the report names this backend and no other.
assert_connected_by() { assert_says "connections: [1-9][0-9]* over $1(;|\$)"; }

# assert_ranks <<<LINES: the distinct "rank N: ..." lines of the output, in the order of the ranks.
assert_ranks() {
	assert_status 0
	diff -u - <(grep '^rank ' out | sort -u | sort -k2n)
}

# assert_store STORE RANKS
assert_store() {
	assert_status 0
	assert_lines "$2" "^rank [0-9]+: $1\$"
	assert_equal "$(<err)" ''
}

# check_probes BACKEND NODES RANKS LAUNCHER...: the PMIx services that start-up depends on.
check_probes() {
	local backend=$1 nodes=$2 ranks=$3 check
	shift 3
	for check in modex dmodex allgather waits subfence; do
		DCONN_FALLBACK=no DCONN_BACKEND=$backend DCONN_REPORT=yes "$@" pmix-probe "$check"
		assert_passed "$check" "$ranks"
		assert_report "$backend" "$nodes" "$ranks"
	done
}

# check_mpi BACKEND NODES RANKS LAUNCHER...
check_mpi() {
	DCONN_FALLBACK=no DCONN_BACKEND=$1 DCONN_REPORT=yes "${@:4}" mpi-probe hello
	assert_passed hello "$3"
	assert_report "$1" "$2" "$3"
}

# assert_report BACKEND NODES RANKS
assert_report() {
	assert_says "step [0-9.]+: $3 ranks? on $2 nodes?;"
	if (($2 == 1)); then
		assert_says "connections: none needed \(DCONN_BACKEND=$1\)"
	else
		assert_connected_by "$1"
	fi
}
