# The agents' sessions with the head outlast resets and cuts, and cost an idle job nothing.
# lab: -N 4
# idle
# shellcheck disable=SC2016 # the tasks expand their own variables

load cluster

export DCONN_LOST_AFTER=3

start_holding() {
	start_step -N4 ending-probe hold
	await_running
}

is_connected() { on "$1" ss -Htnp state established dst ctl | grep -q dconn-agent; }

@test "sessions resume after resets, and the report still has every node" {
	DCONN_REPORT=yes start_holding
	for node in n1 n2 n3 n4 n2 n2; do
		eventually is_connected $node
		reset_sideband $node
	done
	touch go
	finish
	assert_passed hold 4
	assert_says 'connections: 6 over tcp; slowest'
}

@test "requests that were made during a cut are answered after it" {
	DCONN_LOST_AFTER=60 start_holding
	cut_off n3 n4
	touch go
	hold_for 3 # longer than a session waits for TCP
	reconnect
	finish
	assert_passed hold 4
	assert_silent
}

@test "an abort reaches the head through a session that was reset" {
	start_step -N4 bash -c 'say() { echo "$1" >&"$PMI_FD"; read -ru "$PMI_FD"; }
		say "cmd=init pmi_version=1 pmi_subversion=1"; say cmd=barrier_in
		((PMI_RANK == 3)) || exec sleep 600
		echo running; await_file go; say "cmd=abort exitcode=42"'
	await_running
	reset_sideband n4
	touch go
	finish
	assert_status 42
	assert_ended_by 'rank 3 on n4 aborted with status 42'
}

@test "a node that was lost, and comes back, ends its ranks" {
	start_step -N4 --no-kill script-probe 'init fence say=running await=go fence finalize' \
		'init fence await=go fence finalize'{,} 'init fence await=never'
	await_running
	cut_off n4
	touch go
	eventually has_lines 1 'n4 is lost' err
	reconnect
	finish
	assert_lines 1 'n4: task 3: Killed' err
}

@test "neither srun nor an agent has a UDP port" {
	start_holding
	for host in ctl n1 n4; do
		assert_equal "$(on $host ss -Hunap | grep -E 'srun|dconn')" ''
	done
	touch go
	finish
	assert_passed hold 4
}

@test "an idle job wakes no thread of an agent" {
	start_holding
	switches() { for pid in $(agents); do grep -h ctxt_switches /proc/"$pid"/task/*/status; done; }
	stays_asleep() {
		local before
		before=$(switches)
		hold_for 4.5
		[[ $before && $(switches) == "$before" ]]
	}
	eventually stays_asleep
	touch go
	finish
	assert_passed hold 4
}
