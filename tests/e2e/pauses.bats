# A node may be stopped or cut off at any moment of a healthy job, also while the others finish.
# lab: -N 4
# idle

load cluster

# Rank 3 is in the last fence, and its node has sent its part, when the others enter and then exit.
start_last_fence() {
	start_step -N4 script-probe 'init put-bytes=2000000 fence say=running await=go collect finalize' \
		'init put-bytes=2000000 fence await=go collect finalize'{,} \
		'init put-bytes=2000000 fence await=enter collect get=0 finalize'
	await_running
	touch_and_await_send enter n4
	hold_for 0.5
}

assert_last_fence_ends_well() {
	finish
	assert_status 0
	assert_lines 4 '^collect (PMIX_)?SUCCESS$'
	assert_lines 1 '^get (PMIX_)?SUCCESS$'
	assert_silent
}

@test "a node that is stopped in the last fence gets its result after the others have ended" {
	start_last_fence
	agent=$(agent_on n4)
	kill -STOP "$agent"
	touch go
	eventually has_agents 1
	kill -CONT "$agent"
	assert_last_fence_ends_well
}

@test "so does one that is cut off, with no fallback" {
	DCONN_FALLBACK=no start_last_fence
	cut_off n4
	touch go
	eventually has_agents 1
	reconnect
	assert_last_fence_ends_well
}

@test "a node that finishes while it is cut off leaves its data" {
	start_step -N2 script-probe 'init fence say=running await=get get=1 finalize' \
		'init put fence say=fenced await=go finalize'
	await_running
	eventually has_lines 1 '^fenced$'
	cut_off n2
	touch go
	eventually has_agents 1
	touch get
	hold_for 1
	reconnect
	finish
	assert_status 0
	assert_lines 1 '^get (PMIX_)?SUCCESS$'
	assert_silent
}

# libpmix gives up on the answer after 2 s, and the rank exits.
@test "a rank that finalizes while its agent is stopped has not failed" {
	start_step -N2 -n3 -m cyclic script-probe 'init fence say=running await=go finalize say=left' \
		'init fence await=end finalize'
	await_running
	agent=$(agent_on n1)
	kill -STOP "$agent"
	touch go
	eventually has_lines 1 '^left$'
	hold_for 1 # longer than a verdict is held
	kill -CONT "$agent"
	hold_for 1
	touch end
	finish
	assert_status 0
	assert_silent
}

@test "a cut while two nodes connect is no reason to fall back" {
	DCONN_CONNECT_TIMEOUT=6 DCONN_REPORT=yes start_step -N2 script-probe \
		'await=go init fence finalize' 'say=running await=go init fence finalize'
	await_running
	has_link() { on n1 ss -Htnp state established dst n2 | grep -q dconn-agent; }
	eventually has_link
	firewall drop n1 n2
	[[ $(on n1 ss -HKt dst n2) ]]
	touch go
	is_dialling() { [[ $(on n1 ss -Htn state syn-sent)$(on n2 ss -Htn state syn-sent) ]]; }
	eventually is_dialling
	cut_off n2
	hold_for 4 # longer than a connect may take
	lift_firewall
	reconnect
	finish
	assert_status 0
	assert_connected_by tcp
}
