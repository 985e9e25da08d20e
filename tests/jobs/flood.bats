# Events, signals and text for a process that is stopped: queues are bounded, and nothing is lost.

load jobs

# These jobs move up to 90 MB each, which is slow under AddressSanitizer on a busy machine.
# shellcheck disable=SC2034 # for helpers.bash
WAIT_LIMIT=90 JOB_LIMIT=120

last_rank() { sed -n 's/^last rank //p' out; }

# AddressSanitizer keeps what is freed, so there this measures nothing.
assert_small() {
	local pid peak_kb
	for pid in "$(launcher_pid)" $(agents); do
		! grep -q libasan "/proc/$pid/maps" || continue
		peak_kb=$(awk '/^VmHWM/ { print $2 }' "/proc/$pid/status")
		((peak_kb < 70000)) || fail "$(<"/proc/$pid/comm") has had $peak_kb kB" || return
	done
}

# flood_while_stopped PID COUNT RANKS: the job has been started, with that many events.
flood_while_stopped() {
	local answered
	kill -STOP "$1"
	touch go
	eventually has_lines 1 '^answered '
	answered=$(sed -n 's/^answered //p' out)
	assert_small
	kill -CONT "$1"
	((answered < $2 / 2)) || fail "$answered of $2 calls were answered"
	finish
	assert_passed flood "$3"
	assert_silent
}

@test "a sender of events waits for an agent that is stopped" {
	start dconn run -N 3 -n 3 flood-probe flood 90 1000000 family
	await_running
	flood_while_stopped "$(agent_of_rank 2)" 90 3
}

@test "a sender of events waits for a stopped rank of another node" {
	start dconn run -N 2 -n 2 flood-probe flood 90 1000000 step
	await_running
	flood_while_stopped "$(last_rank)" 90 2
}

@test "a sender of many small events waits for a stopped rank of its own node" {
	start dconn run -N 1 -n 3 flood-probe flood 7000 10000 step
	await_running
	flood_while_stopped "$(last_rank)" 7000 3
}

@test "with no room in the scratch directory, events wait in their sender" {
	start dconn run -N 2 -n 2 flood-probe flood 90 1000000 step unread
	await_running
	"${AS_USER[@]}" prlimit --pid "$(agent_of_rank 0)" --fsize=5000000
	flood_while_stopped "$(agent_of_rank 1)" 90 2
}

@test "an agent does not keep the events that it has given to their targets" {
	start dconn run -N 2 -n 2 flood-probe targeted 4500 15000
	await_running
	assert_small
	touch go
	finish
	assert_passed targeted 2
}

@test "a sender that waits for a dead node ends the step" {
	local agent
	DCONN_LOST_AFTER=3 start dconn run -N 2 -n 2 flood-probe flood 20 1000000 step
	await_running
	agent=$(agent_of_rank 1)
	kill -STOP "$agent"
	touch go
	finish
	assert_failed
	assert_lines 1 '^dconn: .*node1.*; ending step' err
}

@test "events arrive though their sender's node ends while a rank is stopped" {
	start dconn run -N 2 -n 2 flood-probe burst 40
	await_running
	kill -STOP "$(last_rank)"
	touch go
	eventually has_agents 1
	kill -CONT "$(last_rank)"
	finish
	assert_status 0
	assert_lines 0 '^FAIL'
	assert_silent
}

@test "a rank that finalizes with 20,000 events on their way to it is not blamed, and holds up nobody" {
	touch go
	launch dconn run -N 2 -n 3 flood-probe deserted 20000 1000
	assert_passed deserted 3
	assert_silent
}

@test "an event that cannot arrive gives an error" {
	launch dconn run -N 2 -n 2 flood-probe refused
	assert_passed refused 2
	assert_says 'reaches no node but node0'
}

@test "signals are refused while a stopped agent has very many unread" {
	local agent
	start dconn run -N 2 -n 2 flood-probe signals
	await_running
	agent=$(agent_of_rank 1)
	kill -STOP "$agent"
	touch go
	eventually has_lines 1 '^refused$'
	assert_small
	kill -CONT "$agent"
	finish
	assert_passed signals 2
}

@test "an agent does not keep the text that it has logged" {
	start sh -c 'exec dconn run -N 1 -n 1 flood-probe much-text 2>/dev/null'
	await_running
	assert_small
	touch go
	finish
	assert_passed much-text 1
}

@test "calls to log are refused while very many wait for a stopped launcher" {
	start sh -c 'exec dconn run -N 1 -n 1 "$@" 2>/dev/null' - "${DIRECT[@]}" flood-probe logs
	eventually test -e direct
	eventually has_lines 1 '^running$' direct
	kill -STOP "$(launcher_pid)"
	touch go
	eventually has_lines 1 '^refused$' direct
	kill -CONT "$(launcher_pid)"
	finish
	cat direct >>out
	assert_passed logs 1
}

@test "a signal to a rank that has ended gives an error" {
	launch dconn run -N 2 -n 2 flood-probe signal-ended
	assert_status 0
	assert_lines 0 '^FAIL'
}
