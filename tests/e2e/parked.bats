# A step with more nodes than srun keeps connections to.
# lab: -N 6
# idle
# shellcheck disable=SC2016 # the tasks expand their own variables

load cluster

export DCONN_HEAD_LINKS=1 DCONN_LOST_AFTER=3

is_connected() { on "$1" ss -Htnp dst ctl | grep -q dconn-agent; }

has_links() {
	local node count=0
	for node in n{1..6}; do ! is_connected "$node" || count=$((count + 1)); done
	((count == $1))
}

start_parked() {
	start_step -N6 "$@"
	await_running
	eventually has_links 1
}

@test "parked nodes are rung for a fetch, and srun's report still has them all" {
	DCONN_REPORT=yes start_parked ending-probe hold
	touch go
	finish
	assert_passed hold 6
	assert_says 'connections: 15 over tcp'
}

@test "a node that cannot hear its bell stays connected" {
	firewalled+=(n2 n3)
	for node in n2 n3; do
		on $node nft 'table inet test { chain input { type filter hook input priority 0; meta l4proto udp drop; }; }'
	done
	start_step -N6 ending-probe hold
	await_running
	eventually is_connected n2
	eventually is_connected n3
	touch go
	finish
	assert_passed hold 6
	assert_silent
}

@test "a parked node's rank that ends is named, and an abort has its status" {
	step -N6 ending-probe exit 7
	assert_status 7
	assert_ended_by 'rank 5 on n6 exited with status 7'
	step -N6 ending-probe abort 42 2
	assert_status 42
	assert_ended_by 'aborted with status 42'
}

@test "a parked node calls in again after a cut" {
	DCONN_LOST_AFTER=60 start_parked ending-probe hold
	cut_off n4 n5
	touch go
	sleep 2
	reconnect
	finish
	assert_passed hold 6
}

@test "parked PMI ranks finalize while srun is stopped" {
	start_parked bash -c 'say() { echo "$1" >&"$PMI_FD"; read -r answer <&"$PMI_FD"; }
		say "cmd=init pmi_version=1 pmi_subversion=1"; say cmd=barrier_in
		[ "$PMI_RANK" != 0 ] || echo running
		until [ -e go ]; do sleep 0.1; done
		say cmd=finalize; echo "$answer" >>finalized'
	kill -STOP "$(launcher_pid)"
	install -m 666 /dev/null finalized
	touch go
	eventually has_lines 6 finalize_ack finalized || status=late
	kill -CONT "$(launcher_pid)"
	[[ ${status-} != late ]]
	finish
	assert_status 0
	assert_silent
}

@test "a parked node that was lost, and comes back, ends its ranks" {
	start_parked --no-kill script-probe 'init fence say=running await=go fence finalize' \
		'init fence await=go fence finalize'{,,,} 'init fence await=never'
	cut_off n6
	touch go
	eventually has_lines 1 'n6 is lost' err
	sleep 3
	reconnect
	finish
	assert_lines 1 'n6: task 5: Killed' err
}

@test "parked survivors hear of a lost rank" {
	step --no-kill -N6 survivor-probe idle 1 2
	assert_lines 5 '^rank [01345]: lost 2$'
}

@test "an idle job wakes no thread of an agent" {
	start_parked ending-probe hold
	switches() { for pid in $(agents); do grep -h ctxt_switches /proc/"$pid"/task/*/status; done; }
	stays_asleep() {
		local before
		before=$(switches)
		sleep 4.5
		[[ $before && $(switches) == "$before" ]]
	}
	sleep 2
	eventually stays_asleep
	touch go
	finish
	assert_passed hold 6
}
