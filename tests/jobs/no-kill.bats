# Steps that go on without the ranks and nodes that they lose, and nodes that go silent.

load jobs

# assert_survivors 'LOSSES' RANK...
assert_survivors() {
	local rank
	assert_lines 0 '^FAIL'
	assert_lines 0 'ending step' err
	for rank in "${@:2}"; do assert_lines 1 "^rank $rank: lost $1\$"; done
}

@test "with --no-kill, the survivors of a killed rank go on" {
	launch dconn run --no-kill -N 3 -n 4 survivor-probe fencing 1 1
	assert_status 137
	assert_lines 3 '^rank [023]: lost 1$'
	assert_says 'rank 1 on node0 was killed by signal 9 .* goes on without it'
}

@test "the event comes though nobody is in a fence, and a get from the lost rank ends" {
	for check in idle fetching; do
		launch dconn run --no-kill -N 3 survivor-probe $check 1 2
		assert_survivors 2 0 1
	done
}

@test "all survivors hear of several losses in one order" {
	launch dconn run --no-kill -N 4 -n 6 survivor-probe idle 3 1 3 5
	assert_survivors "$(sed -n 's/^rank 0: lost //p' out)" 0 2 4
	assert_equal "$(sed -n 's/^rank 0: lost //p' out | xargs -n1 | sort | xargs)" '1 3 5'
}

@test "an abort still ends a step that goes on" {
	launch dconn run --no-kill -N 3 ending-probe abort
	assert_status 42
	assert_ended_by 'rank 2 on node2 aborted with status 42'
}

@test "the survivors of a node that has gone silent get the events, and fence among themselves" {
	DCONN_LOST_AFTER=3 start dconn run --no-kill -N 3 survivor-probe fencing 2
	await_running
	agent=$(agent_of_rank 2)
	kill -STOP "$agent"
	eventually has_lines 2 '^rank '
	kill -CONT "$agent" 2>/dev/null || true # it may have been killed
	finish
	assert_survivors '2 node2' 0 1
	assert_lines 1 '^dconn: node2 is lost: .*; step [0-9]+ goes on without it' err
}

@test "without --no-kill, a node that has gone silent while others wait ends the step" {
	DCONN_LOST_AFTER=3 start dconn run -N 3 ending-probe forever
	await_running
	kill -STOP "$(agent_of_rank 1)"
	finish
	assert_status 1
	assert_lines 1 '^dconn: node1 has gone silent while node[02] waits for it' err
	assert_lines 1 '^dconn: node1 is lost: it has been silent for 3 s.*; ending step' err
}

@test "ranks that only listen hear of two neighbouring nodes that go silent" {
	DCONN_LOST_AFTER=2 start dconn run --no-kill -N 4 survivor-probe idle 4
	await_running
	stopped=("$(agent_of_rank 1)" "$(agent_of_rank 2)")
	kill -STOP "${stopped[@]}"
	eventually has_lines 2 '^rank '
	kill -CONT "${stopped[@]}" 2>/dev/null || true # they may have been killed
	finish
	assert_survivors '(1 node1 2 node2|2 node2 1 node1)' 0 3
}

@test "the line over a lost rank names --no-kill only if ranks listen for losses" {
	launch dconn run -N 2 survivor-probe idle 1 1
	assert_ended_by 'rank 1 on node1 was killed by signal 9'
	assert_says 'with --no-kill the step would go on'
	launch dconn run -N 2 ending-probe last-words 1 crash
	assert_ended_by 'rank 1 on node1 was killed by signal 9'
	assert_lines 0 no-kill err
}

@test "DCONN_WATCH ends any step over a silent node, also behind nodes that have finished" {
	DCONN_WATCH=yes DCONN_LOST_AFTER=2 start dconn run -N 4 script-probe \
		'init fence say=running await=never' 'init fence finalize' 'init fence finalize' \
		'init fence await=never'
	await_running
	eventually has_agents 2
	kill -STOP "$(agent_of_rank 3)"
	finish
	assert_status 1
	assert_lines 1 '^dconn: node3 is lost: it has been silent for 2 s.*; ending step' err
	assert_lines 1 'is lost' err
}
