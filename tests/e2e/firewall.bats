# Nodes that cannot reach each other, and the ports that a site's firewall must open.
# lab: -N 4 -s SrunPortRange=61000-61099

load cluster

refused_ports_end_the_step() {
	firewall 'reject with tcp reset' n1 n2 n3 n4
	DCONN_FALLBACK=no DCONN_BACKEND=$1 step -N4 ending-probe wait-in-fence
	assert_status 1
	assert_ended_by "n[1-4] cannot be reached from n[1-4] \($1 $2"
	assert_within_5s
}

@test "tcp: refused ports end the step within 5 s, and the nodes are named" {
	refused_ports_end_the_step tcp '[0-9.]+:610[0-9]{2}: Connection refused\)'
}

@test "ucx: refused ports end the step within 5 s, and the nodes are named" {
	refused_ports_end_the_step ucx ''
}

@test "dropped packets end the step after DCONN_CONNECT_TIMEOUT" {
	firewall drop n1 n2
	JOB_LIMIT=15 DCONN_FALLBACK=no DCONN_CONNECT_TIMEOUT=1 step -N2 ending-probe wait-in-fence
	assert_status 1
	assert_ended_by 'n[12] cannot be reached from n[12] \(tcp.*timed out'
}

@test "a node that could not join for longer than the limit joins later, and answers a get" {
	keep_from_joining n2
	DCONN_LOST_AFTER=2 DCONN_LOG=warn start_step -N2 script-probe \
		'init get=1 finalize' 'init put await=go finalize'
	eventually grep -q 'the launcher cannot be reached from n2' "$LAB/log/n2.log"
	lift_firewall
	eventually has_lines 1 '^get (PMIX_)?SUCCESS$'
	touch go
	finish
	assert_status 0
}

@test "every call keeps its limit before the nodes have joined the launcher, and works later" {
	keep_from_joining n1 n2
	touch go
	start_step -N2 collective-probe no-launcher unjoined
	eventually has_lines 2 '^timed out$'
	lift_firewall
	finish
	assert_passed no-launcher 2
	assert_lines 0 'ending step' err
}

@test "refused ports end nothing if nothing waits" {
	firewall 'reject with tcp reset' n1 n2 n3 n4
	DCONN_FALLBACK=no step -N4 hold_for 0.5
	assert_status 0
	assert_lines 0 . err
	DCONN_FALLBACK=no step -N4 ending-probe alone
	assert_passed alone 4
	assert_silent
}

# libpmix's own port, on loopback, is no concern of a firewall.
listeners_are_in_range() {
	DCONN_FALLBACK=no DCONN_BACKEND=$1 start_step -N2 ending-probe hold
	await_running
	for node in n1 n2; do
		listeners $node "$(agent_on $node)" | grep -v '^127\.' | tee $node
		[[ -s $node ]]
	done
	listeners ctl "$(launcher_pid)" | tee ctl
	[[ -s ctl ]]
	assert_equal "$(grep -vE ':610[0-9]{2}$' n1 n2 ctl)" ''
	touch go
	finish
	assert_passed hold 2
}

@test "tcp: the head and the agents listen inside SrunPortRange" { listeners_are_in_range tcp; }
@test "ucx: the head and the agents listen inside SrunPortRange" { listeners_are_in_range ucx; }
@test "ofi: the head and the agents listen inside SrunPortRange" { listeners_are_in_range ofi; }
