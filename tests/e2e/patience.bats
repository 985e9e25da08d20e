# What must not end a job: each disturbance lasts well beyond DCONN_LOST_AFTER.
# lab: -N 3
# idle
# shellcheck disable=SC2016 # the tasks expand their own variables

load cluster

export DCONN_LOST_AFTER=3

start_fences() {
	start_step -N3 ending-probe until-told
	await_running
}

# The job runs on for longer than a verdict would take, and then ends well.
assert_survives() {
	sleep 4
	touch go
	finish
	assert_passed until-told 3
}

@test "a job that waits for nobody survives a long cut, and sends nothing" {
	start_step -N3 ending-probe hold
	await_running
	sleep 3
	before=$(segments_sent n1 "$(agent_on n1)")
	cut_off n2
	sleep 6
	assert_equal "$(segments_sent n1 "$(agent_on n1)")" "$before"
	reconnect
	touch go
	finish
	assert_passed hold 3
	assert_silent
}

@test "a job in the middle of fences survives scontrol suspend" {
	start_fences
	job=$(squeue --noheader --format=%i)
	scontrol suspend "$job"
	sleep 8
	assert_equal "$(ps --no-headers -o state "$(agent_on n2)")" T
	scontrol resume "$job"
	assert_survives
	assert_lines 0 'is lost' err
}

@test "a job in the middle of fences survives a stopped srun, and a short cut meanwhile" {
	start_fences
	kill -STOP "$(launcher_pid)"
	cut_off n2
	sleep 5
	reconnect
	eventually on n2 sh -c '! ss -Htni state established | grep -q backoff'
	sleep 1
	kill -CONT "$(launcher_pid)"
	assert_survives
	assert_silent
}

@test "a cut that heals before the limit costs a warning" {
	DCONN_LOST_AFTER=9 start_fences
	cut_off n3
	eventually has_lines 1 'dconn: ' err
	reconnect
	assert_survives
	assert_says 'n3 has gone silent while n1 waits for it; still waiting'
}

@test "a rank that is late for a fence does not make its node lost" {
	step -N3 sh -c '[ "$SLURM_PROCID" != 1 ] || sleep 6; exec pmix-probe modex'
	assert_passed modex 3
	assert_silent
}
