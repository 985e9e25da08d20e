# What each rank is told by a fence, a connect or a group's call.

load jobs

# passes NODES RANKS CHECK [ARG]
passes() {
	launch dconn run -N "$1" -n "$2" "${WRAPPER[@]}" collective-probe "${@:3}"
	assert_passed "$3" "$2"
	assert_silent
}

@test "every rank is told of a limit that passes, wherever the late rank is, and the next call works" {
	passes 1 3 late
	passes 2 6 late
	passes 3 5 late
	passes 3 5 late 4 2
}

@test "one rank's limit fails the fence for all, also beside a late rank on another node" {
	passes 2 4 one-limit 1
	passes 2 4 one-limit 3
	passes 1 3 one-limit 1
}

@test "across steps too, a late rank is told of a limit or a mistake, and the next call works" {
	launch dconn run collective-probe late-child
	assert_status 0
	assert_lines 2 '^ok late-child'
}

@test "all ranks agree on a call whose last rank comes as its limit passes" {
	passes 3 3 close-call
}

# A signal takes effect only when one of the process's threads next runs.
is_stopped() { ! grep -L '^State:.T' /proc/"$1"/task/*/status | grep -q .; }

# times_out_without PID COUNT [FILE]: that many ranks time out while the process is stopped.
times_out_without() {
	local kept=0
	kill -STOP "$1"
	eventually is_stopped "$1"
	touch go
	eventually has_lines "$2" '^timed out$' "${3:-out}" || kept=1
	kill -CONT "$1"
	finish
	cat "${3:-out}"
	assert_status 0
	assert_silent
	((kept == 0))
}

@test "a call that timed out while the first node was stopped does not succeed there" {
	start dconn run -N 3 collective-probe stopped 1
	eventually has_lines 3 '^running$'
	times_out_without "$(agent_of_rank 0)" 2
	assert_passed stopped 3
}

@test "a call across steps that timed out while the launcher was stopped succeeds for nobody" {
	start dconn run "${DIRECT[@]}" collective-probe stopped 0 parent
	await_running
	eventually test -e direct
	eventually has_lines 1 '^running$' direct
	times_out_without "$(launcher_pid)" 1 direct
	cat direct >>out
	assert_lines 2 '^ok stopped'
}

@test "every call keeps its limit while the launcher is stopped" {
	start dconn run -N 2 "${DIRECT[@]}" collective-probe no-launcher
	eventually test -e direct
	eventually has_lines 2 '^running$' direct
	times_out_without "$(launcher_pid)" 2 direct
	cat direct >>out
	assert_passed no-launcher 2
}

@test "a get from another step keeps its own limit, and no other rank's" {
	for rank in 0 1; do
		rm -f commit end
		passes 1 2 gets-from-child "$rank"
	done
}

@test "a request that libpmix refuses is answered while others wait" {
	passes 1 2 bad-limit
}

@test "a limit that passes after its call has succeeded does nothing" {
	passes 2 4 in-time
}

@test "one rank's mistake is an error for all" {
	passes 2 4 refused
	passes 1 3 disagree
}

@test "members read each other's group info, also when a reply does not fit the socket" {
	passes 1 3 group-info
	passes 3 5 group-info
	passes 2 3 group-info 8000000
}

@test "what members had committed comes with a construct, and outlasts their nodes" {
	start dconn run -N 3 sh -c 'collective-probe group-data && echo done'
	eventually has_lines 2 '^done$'
	touch go
	finish
	assert_passed group-data 3
}

@test "a construct whose rank has left ends the step, on one node or two" {
	for nodes in 1 2; do
		launch dconn run -N "$nodes" -n 4 collective-probe deserted
		assert_failed
		assert_ended_by 'rank 3 on node[01] exited with status 0 after PMIx_Finalize'
	done
}

@test "a heartbeat is not taken for a request" {
	passes 1 2 heartbeat
}

@test "a client that packs as PMIx 3 does gets the same answers, and can fetch" {
	WRAPPER=("${AS_PMIX3[@]}")
	passes 2 6 late 3
	passes 2 4 refused
	passes 2 4 fetch-types
	launch dconn run -N 2 -n 4 "${WRAPPER[@]}" pmix-probe dmodex
	assert_passed dmodex 4
}
