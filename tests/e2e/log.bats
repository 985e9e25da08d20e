# What reaches slurmd's log, and srun's standard error, at each level.
# lab: -N 2
# shellcheck disable=SC2034,SC2154 # helpers.bash reads AS_USER, and sets elapsed_ms

load cluster

# Puts into the file "log" what dconn has logged on the nodes since the last call.
read_log() {
	local node
	eventually nothing_is_left
	for node in n1 n2; do
		grep -F 'dconn: ' "$LAB/log/$node.log" || true
		: >"$LAB/log/$node.log"
	done >log
	head -n 20 log
}

setup() {
	enter_test_folder
	read_log
}

# assert_level warn|info|debug: the nodes logged a pmix-probe modex of two ranks at that level.
assert_level() {
	assert_passed modex 2
	read_log
	case $1 in
	warn) assert_lines 0 . log ;;
	info) assert_lines 0 'dconn: debug: ' log ;;
	debug) assert_lines 2 'dconn: debug: n[12]: rank [01] asks for init$' log ;;
	esac
	[[ $1 == warn ]] || assert_lines 2 'dconn: info: n[12]: rank [01] connected' log
}

@test "a healthy step logs nothing" {
	for backend in tcp ucx; do
		for program in 'pmix-probe modex' 'mpi-probe hello' 'mpich-probe hello'; do
			read -ra words <<<"$program"
			DCONN_BACKEND=$backend step -N2 -n4 "${words[@]}"
			assert_passed "${words[1]}" 4
			assert_silent
		done
	done
	read_log
	assert_lines 0 . log
}

@test "the cause of an ending is logged by default" {
	step -N2 ending-probe abort 42
	read_log
	assert_lines 1 'dconn: error: n2: rank 1 on n2 aborted with status 42' log
	step -N2 ending-probe exit 7
	read_log
	grep -E 'dconn: error: .*rank 1 on n2 exited with status 7' log
}

@test "so is the cause of a fallback" {
	DCONN_BACKEND=verbs,tcp step -N2 pmix-probe modex
	assert_passed modex 2
	read_log
	assert_lines 2 'dconn: warn[a-z]*: n[12]: a backend will not start on n[12] \(verbs: no RDMA device' log
}

@test "DCONN_LOG sets the level, and the nodes' lines stay out of the job's output" {
	for case in ' Info :info' 1:info DEBUG:debug warning:warn no:warn; do
		DCONN_LOG=${case%:*} step -N2 --export=PATH pmix-probe modex
		assert_level "${case#*:}"
		assert_lines 0 '^(slurmstepd.*)?dconn: [a-z]+: n[12]: ' err
	done
}

@test "a bad level is refused" {
	DCONN_LOG=loud step -N2 true
	assert_failed
	assert_says 'DCONN_LOG="loud" is not valid: valid are error, warn, info and debug'
}

@test "PMIX_DEBUG above 0 gives debug lines" {
	PMIX_DEBUG=1 step -N2 env -u PMIX_DEBUG pmix-probe modex
	assert_level debug
	assert_silent
	PMIX_DEBUG=0 step -N2 env -u PMIX_DEBUG pmix-probe modex
	assert_level warn
}

@test "--slurmd-debug shows the nodes' lines to root" {
	AS_USER=(env)
	step -N2 --slurmd-debug=debug pmix-probe modex
	assert_passed modex 2
	assert_lines 2 'dconn: debug: n[12]: rank [01] asks for init$' err
}

@test "srun -v prints the head's lines" {
	step -N2 -v pmix-probe modex
	assert_lines 1 '^dconn: info: the head of step [0-9.]+ listens on port' err
	assert_level warn
}

@test "PMI requests are logged by name" {
	DCONN_LOG=debug step -N2 mpich-probe hello
	read_log
	assert_lines 2 'dconn: debug: n[12]: rank [01] asks for finalize of PMI$' log
}

@test "no level shows a key or a credential" {
	DCONN_LOG=debug step -N2 -n4 mpi-probe hello
	assert_passed hello 4
	read_log
	grep -q 'dconn: debug: ' log
	assert_lines 0 'dconn: .*([[:xdigit:]]{32}|[[:alnum:]+]{40}|MUNGE:)' <(cat log err)
}

@test "libpmix's own lines count as warnings" {
	PMIX_MCA_pmix_server_base_verbose=2 step -N1 true
	read_log
	grep -q 'dconn: warning: n1: .*pmix:server' log
	assert_silent
	DCONN_LOG=error PMIX_MCA_pmix_server_base_verbose=2 step -N1 true
	read_log
	assert_lines 0 . log
}

@test "a flood of lines is bounded, and the rest are counted" {
	PMIX_MCA_pmix_server_base_verbose=99 PMIX_MCA_ptl_base_verbose=99 step -N1 -n8 pmix-probe modex
	assert_passed modex 8
	read_log
	passed=$(grep -c 'dconn: warning: n1: ' log)
	((passed >= 500 && passed <= 501 + elapsed_ms / 100))
	grep -qE 'dconn: warning: dropped [0-9]+ warning lines? that came too fast$' log
}

@test "an agent's last line is logged as plain text, even with no newline" {
	start_step -N1 ending-probe hold
	await_running
	agent=$(agent_on n1)
	printf 'at 100%%s%%n\033[2J' >"/proc/$agent/fd/2"
	kill -KILL "$agent"
	finish
	assert_ended_by 'the agent on n1 died .*its last words: at 100%s%n \[2J'
	read_log
	assert_lines 1 'dconn: warning: n1: at 100%s%n \[2J$' log
}

@test "dconn run prints its log only on request, with the node's name" {
	PMIX_MCA_pmix_server_base_verbose=2 launch dconn run -N 2 true
	assert_silent
	DCONN_LOG=no launch dconn run -N 2 true
	assert_silent
	DCONN_LOG=info launch dconn run -N 2 pmix-probe modex
	assert_passed modex 2
	assert_lines 1 '^dconn: info: node1: rank 1 connected' err
}
