# A bad network, or a backend that will not start, costs one warning and not the job.
# lab: -N 4
# idle

load cluster

export DCONN_REPORT=yes

# assert_warned REGEX BACKENDS: dconn printed this warning, and a report of these connections.
assert_warned() {
	assert_messages 2
	assert_lines 1 "^dconn: .*$1" err
	assert_lines 1 "^dconn: step .*connections: $2;" err
	assert_lines 0 'ending step' err
}

@test "UCX with no usable transport gives way to tcp" {
	for transports in no_such_transport sm,self; do
		DCONN_BACKEND=ucx UCX_TLS=$transports step -N4 pmix-probe modex
		assert_passed modex 4
		assert_warned 'will not start on n[1-4] \(ucx: .*\); using tcp' '4 over tcp'
	done
}

@test "a backend that will not start on one node gets one warning" {
	on n2 mount --bind /dev/null "$(backend_dir)/ucx.so"
	DCONN_BACKEND=ucx,tcp step -N2 pmix-probe modex
	on n2 umount "$(backend_dir)/ucx.so"
	assert_passed modex 2
	assert_warned 'will not start on n2 .*; using tcp' '1 over tcp'
}

@test "verbs with no device gives way to tcp" {
	DCONN_BACKEND=verbs,tcp step -N4 pmix-probe modex
	assert_passed modex 4
	assert_warned 'will not start on n[1-4] \(verbs: no RDMA device.*\); using tcp' '4 over tcp'
}

@test "verbs with no device, and no fallback, ends the step with the cause" {
	DCONN_REPORT=no DCONN_FALLBACK=no DCONN_BACKEND=verbs step -N4 ending-probe wait-in-fence
	assert_status 1
	assert_ended_by 'n[1-4] has no usable backend \(verbs: no RDMA device'
}

@test "a firewall that drops all traffic between nodes leads to the relay" {
	firewall drop n1 n2 n3 n4
	step -N4 -n8 pmix-probe dmodex 300000
	assert_passed dmodex 8
	assert_warned 'cannot connect \(tcp.*timed out.*\); relaying through srun' '[3-6] over relay'
}

@test "a firewall that rejects leads to the relay, and every service works over it" {
	firewall 'reject with tcp reset' n1 n2 n3 n4
	for check in modex allgather waits subfence overtake; do
		step -N4 pmix-probe $check
		assert_passed $check 4
		assert_warned 'Connection refused.*relaying through srun' '[3-6] over relay'
	done
}

@test "fallback opens no port of UCX's or libfabric's" {
	firewall 'reject with tcp reset' n1 n2
	start_step -N2 ending-probe hold
	await_running
	assert_equal "$(listeners n1 "$(agent_on n1)" | grep -cv '^127\.')" 1
	touch go
	finish
	assert_passed hold 2
}

@test "a node that only dials out is reached without a warning" {
	for node in n1 n2; do
		firewall 'reject with tcp reset' $node
		step -N2 pmix-probe modex
		assert_passed modex 2
		assert_connected_by tcp
		lift_firewall
	done
}

@test "two kinds of trouble get a warning each" {
	firewall 'reject with tcp reset' n1 n2 n3
	DCONN_REPORT=no DCONN_BACKEND=verbs,tcp step -N3 pmix-probe modex
	assert_passed modex 3
	assert_lines 1 '^dconn: a backend will not start on n[1-3]' err
	assert_lines 1 '^dconn: n[1-3] and n[1-3] cannot connect' err
	assert_lines 2 'dconn: ' err
}

@test "only the pairs that cannot connect are relayed" {
	firewall 'reject with tcp reset' n1 n2
	step -N4 pmix-probe modex
	assert_passed modex 4
	assert_warned 'n[12] and n[12] cannot connect' '(1 over relay, 3 over tcp|3 over tcp, 1 over relay)'
}

@test "a link that is cut in silence between two fences is replaced" {
	DCONN_CONNECT_TIMEOUT=4 start_step -N2 script-probe \
		'init fence say=running await=go fence finalize' 'init fence await=go fence finalize'
	await_running
	firewall drop n1 n2
	on n1 nft add rule inet test input ip saddr n2 drop
	touch go
	finish
	assert_status 0
	assert_warned 'relaying through srun' '1 over relay'
}

@test "a link that goes silent inside the last fence is bypassed before its sender ends" {
	start_step -N2 script-probe 'init fence await=go fence finalize' \
		'init fence say=running await=enter fence finalize'
	await_running
	touch_and_await_send enter n2
	firewall drop n2
	on n2 nft add rule inet test input ip saddr n1 drop
	touch go
	finish
	assert_status 0
	assert_lines 4 '^fence (PMIX_)?SUCCESS$'
}

@test "a step that does not use PMIx hears nothing of a bad network" {
	firewall 'reject with tcp reset' n1 n2 n3 n4
	DCONN_REPORT=no DCONN_BACKEND=verbs step -N4 hold_for 2
	assert_status 0
	assert_lines 0 . err
}
