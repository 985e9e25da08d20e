# While srun is stopped, the agents' leader decides in its place.
# lab: -N 5
# idle
# shellcheck disable=SC2016 # the tasks expand their own variables
# shellcheck disable=SC2317 # with_srun_stopped calls the functions

load cluster

export DCONN_LOST_AFTER=3 DCONN_REPORT=yes

# with_srun_stopped COMMAND...
with_srun_stopped() {
	local srun result=0
	srun=$(launcher_pid)
	kill -STOP "$srun"
	"$@" || result=$?
	kill -CONT "$srun"
	return $result
}

probe_on() { pgrep --ns "$(<"$LAB/pid/$1")" --nslist net -- -probe; }
has_no_probe() { [[ -z $(probe_on "$1") ]]; }

@test "a node that is cut off ends the step, be it a leaf or the first candidate" {
	for node in n5 n1; do
		start_step -N5 ending-probe forever
		await_running
		: >"$LAB/log/n3.log"
		cut_and_wait() {
			cut_off "$node" && eventually grep -q "dconn: .*$node is lost" "$LAB/log/n3.log" &&
				reconnect && eventually has_no_probe n3
		}
		with_srun_stopped cut_and_wait
		finish
		assert_failed
		assert_lines 1 "^dconn: $node is lost: it has been silent for 3 s.*; ending step" err
		assert_lines 1 'ending step' err
	done
}

@test "a rank that is killed ends the step" {
	start_step -N5 --ntasks-per-node=2 ending-probe forever
	await_running
	kill_and_wait() { kill -KILL "$(probe_on n4 | head -n1)" && eventually has_no_probe n2; }
	with_srun_stopped kill_and_wait
	finish
	assert_lines 1 '^dconn: rank [67] on n4 was killed by signal 9.*; ending step' err
	assert_lines 1 'ending step' err
}

@test "a step that goes on is told of a lost node, and the head learns who decided" {
	start_step --no-kill -N5 survivor-probe fencing 2
	await_running
	cut_and_wait() { cut_off n4 && eventually has_no_probe n2; }
	with_srun_stopped cut_and_wait
	reconnect
	finish
	assert_lines 4 '^rank [0124]: lost 3 n4$'
	assert_lines 1 '^dconn: n4 is lost: .*; step [0-9.]+ goes on without it' err
	assert_lines 1 '1 by the agents, 0 by the launcher' err
}

@test "PMI ranks finalize without the head" {
	DCONN_REPORT=no start_step -N5 bash -c 'say() { echo "$1" >&"$PMI_FD"; read -r answer <&"$PMI_FD"; }
		say "cmd=init pmi_version=1 pmi_subversion=1"; say cmd=barrier_in
		[ "$PMI_RANK" != 0 ] || echo running
		await_file go
		say cmd=barrier_in; say cmd=finalize; echo "$answer" >>finalized'
	await_running
	install -m 666 /dev/null finalized
	go_and_wait() { touch go && eventually has_lines 5 finalize_ack finalized; }
	with_srun_stopped go_and_wait
	finish
	assert_status 0
	assert_silent
}
