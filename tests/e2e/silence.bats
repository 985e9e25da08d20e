# A node that goes silent while others wait for it is named once. With 11 nodes, n2 is an inner node
# of the tree and n3 is its leaf. n1 is the root.
# lab: -N 11

load cluster

export DCONN_LOST_AFTER=3

# cut_during_fences NODE SRUN-OPTION...
cut_during_fences() {
	DCONN_REPORT=yes start_step "${@:2}" ending-probe forever
	await_running
	cut_off "$1"
	start_clock
	eventually has_lines 1 'ending step' err
	stop_clock
	assert_within_5s
	reconnect
	finish
	assert_status 1
	assert_lines 1 "^dconn: $1 has gone silent while n[0-9]+ waits for it" err
	assert_lines 1 "^dconn: $1 is lost: it has been silent for 3 s.*; ending step" err
	assert_lines 1 '0 by the agents, 1 by the launcher' err
	assert_lines 1 'ending: node_lost$' err
	assert_messages 3
}

# Its agent has joined the head, and has a link to the first node.
has_joined() { on "$1" ss -Htnp state established dst n1 | grep -q dconn-agent; }

@test "a leaf that is cut off is named within 5 s" {
	cut_during_fences n11 -N11
}

@test "an inner node that is cut off is named within 5 s" {
	cut_during_fences n2 -N11
}

@test "the root that is cut off is named within 5 s" {
	cut_during_fences n1 -N11
}

@test "in a step of two nodes either is named within 5 s" {
	for node in n1 n2; do
		cut_during_fences $node -N2
	done
}

@test "DCONN_WATCH names a node that is cut off in a step that never uses PMIx" {
	DCONN_WATCH=yes start_step -N3 sleep 600
	eventually has_joined n2
	cut_off n2
	start_clock
	eventually has_lines 1 'ending step' err
	stop_clock
	assert_within_5s
	reconnect
	finish
	assert_status 1
	assert_lines 1 '^dconn: n2 is lost: it has been silent for 3 s.*; ending step' err
}

@test "a node that is cut off is named over ucx too" {
	DCONN_BACKEND=ucx cut_during_fences n3 -N3
}
