# The set-up of every test in this folder. These tests have no namespaces, and share the machine with
# other jobs. So a test knows its own processes by their working folder, and its jobs' files by TMPDIR.
# shellcheck shell=bash
# shellcheck disable=SC2154 # enter_test_folder sets folder

load ../e2e/helpers

# Root runs the jobs as nobody, if that user can reach the build tree.
"${AS_USER[@]}" dconn --version &>/dev/null || AS_USER=()

# Has a program write to the file "direct", since a dconn run that is stopped passes nothing on.
# shellcheck disable=SC2034,SC2016 # for the test files
DIRECT=(sh -c 'exec "$@" >>direct' -)

setup() {
	enter_test_folder
	mkdir -m 1777 tmp
	export TMPDIR=$PWD/tmp
	# dconn status runs squeue, which with no slurm.conf would ask DNS for a controller.
	export SLURM_CONF=/dev/null
}

# Whatever a test did, and however its job ended, no process or file of the job may remain.
teardown() {
	local left=0 pid
	[[ ${job_pid-} ]] || eventually nothing_is_left || left=1
	find tmp -mindepth 1
	leave_test_folder
	for pid in $(cd / && own_processes); do
		echo "left running: $pid $(cat "/proc/$pid/comm")"
		kill -KILL "$pid" || true
	done
	((!left))
}

# The ids of the processes that work in the test's folder, but for the test's own shell.
own_processes() {
	find /proc/[0-9]*/cwd -maxdepth 0 -lname "$folder*" ! -path "/proc/$$/cwd" 2>/dev/null |
		cut -d/ -f3
}

nothing_runs() { [[ -z $(cd / && own_processes) ]]; }
nothing_is_left() { nothing_runs && [[ -z $(ls -A tmp) ]]; }

# These two take the place of those in helpers.bash, which rely on a namespace and an installation.
agents() {
	own_processes | sed 's|.*|/proc/&/comm|' | xargs -r grep -lsx dconn-agent | cut -d/ -f3
}
has_ds21() { [[ $LIBPMIX_RELEASE == 4.* ]]; }

# agent_of_rank RANK: for a node with one rank. An agent is in the session of the rank that started it.
agent_of_rank() {
	local agent session
	for agent in $(agents); do
		read -r _ _ _ _ _ session _ <"/proc/$agent/stat"
		! grep -qzx "PMIX_RANK=$1" "/proc/$session/environ" || echo "$agent"
	done
}
