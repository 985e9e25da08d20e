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

@test "srun has no UDP port, and an agent's takes no stranger's datagram" {
	start_holding
	assert_equal "$(on ctl ss -Hunap | grep -E 'srun|dconn')" ''
	session() { on n1 ss -Htnp state established dst ctl | awk '/dconn-agent/ { print $3 }'; }
	eventually is_connected n1
	before=$(session)
	assert_equal "$(on n1 ss -Hunap | awk '/dconn/ { print $4 }')" "$before"
	for size in 1 16 17; do head -c $size /dev/zero >"/dev/udp/${before%:*}/${before##*:}"; done
	hold_for 0.5
	assert_equal "$(session)" "$before"
	touch go
	finish
	assert_passed hold 4
}

# The node sends nothing, so only the head can tell it. The event is the loss of rank 0.
@test "an idle node dials again after a reset that only the head has seen" {
	start_step -N2 --no-kill script-probe 'init fence await=go kill' 'init fence say=running await=end finalize'
	await_running
	session() { on n2 ss -Htnp state established dst ctl | awk '/dconn-agent/ { print $3 }'; }
	hold_for 1 # until the head has seen its last message arrive
	before=$(session)
	cut_off n2
	[[ $(ss -HKt dst "$before") ]]
	reconnect
	assert_equal "$(session)" "$before"
	touch go
	eventually has_lines 1 "goes on" err
	has_dialled() { [[ $(session) && $(session) != "$before" ]]; }
	eventually has_dialled
	touch end
	finish
	assert_says 'rank 0 on n1 was killed.*goes on'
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
