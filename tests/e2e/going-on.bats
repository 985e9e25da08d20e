# Steps that ask to go on without the ranks and nodes that they lose.
# lab: -N 4
# idle

load cluster

export DCONN_LOST_AFTER=3

# assert_survivors 'LOSSES' RANK...
assert_survivors() {
	local rank
	assert_lines 0 '^FAIL'
	assert_lines 0 'ending step' err
	for rank in "${@:2}"; do assert_lines 1 "^rank $rank: lost $1\$"; done
}

await_survivors() { eventually has_lines "$1" '^rank '; }

# has_links NODE COUNT: those of its agent to other hosts.
has_links() { (($(on "$1" ss -Htnp state established not dst 127.0.0.1 | grep -c dconn-agent) == $2)); }

set_down() { scontrol update nodename="$1" state=down reason=test; }

# It may also return by itself.
is_back() {
	scontrol update nodename="$1" state=resume 2>/dev/null || true
	[[ $(sinfo --noheader --nodes="$1" --format=%T) == idle ]]
}

@test "the survivors of a killed rank get the event, and fence among themselves" {
	for option in --no-kill --kill-on-bad-exit=0; do
		step $option -N3 -n4 survivor-probe fencing 1 1
		assert_survivors 1 0 2 3
		assert_says 'rank 1 on n1 was killed by signal 9 .*; step [0-9.]+ goes on without it'
		assert_status 137
	done
}

@test "the event comes though nobody is in a fence, and a get from the lost rank ends" {
	for check in idle fetching; do
		step --no-kill -N3 survivor-probe $check 1 2
		assert_survivors 2 0 1
	done
}

@test "all survivors hear of several losses in one order" {
	step --no-kill -N4 -n6 survivor-probe idle 3 1 3 5
	assert_survivors "$(sed -n 's/^rank 0: lost //p' out)" 0 2 4
	assert_equal "$(sed -n 's/^rank 0: lost //p' out | xargs -n1 | sort | xargs)" '1 3 5'
	assert_says 'goes on without it'
}

@test "the survivors of a lost node get the events, and fence among themselves" {
	DCONN_REPORT=yes start_step --no-kill -N4 -n5 survivor-probe fencing 3
	await_running
	cut_off n1
	await_survivors 3
	reconnect # its ranks must not run on beside those that have given them up
	finish
	assert_survivors '0 1 n1' 2 3 4
	assert_lines 1 '^dconn: n1 is lost: .*; step [0-9.]+ goes on without it' err
	assert_lines 1 '0 by the agents, 1 by the launcher' err
	assert_status 137
}

@test "a step goes on when most of its nodes are lost" {
	DCONN_REPORT=yes start_step --no-kill -N3 survivor-probe fencing 4
	await_running
	cut_off n2 n3
	await_survivors 1
	reconnect
	finish
	assert_survivors '(1 n2 2 n3|2 n3 1 n2)' 0
	assert_lines 1 '0 by the agents, [12] by the launcher' err
}

@test "a step goes on when Slurm sets one of its nodes down" {
	start_step --no-kill -N3 survivor-probe fencing 1
	await_running
	set_down n3
	finish
	eventually is_back n3
	assert_survivors '2( n3)?' 0 1
}

@test "srun ends once a lost node is set down, though it never answers" {
	start_step --no-kill -N3 survivor-probe fencing 2
	await_running
	cut_off n3
	await_survivors 2
	set_down n3
	finish
	reconnect
	eventually is_back n3
	assert_survivors '2 n3' 0 1
	# The status is Slurm's, and the same with --mpi=none.
	if [[ $(srun --version) == *' 22.05.'* ]]; then assert_status 0; else assert_status 1; fi
}

@test "a node that dies before it has joined is lost once Slurm sets it down" {
	keep_from_joining n2
	DCONN_LOST_AFTER=600 start_step --no-kill -N2 script-probe \
		'init fence finalize' 'init say=running await=never'
	await_running
	cut_off n2
	set_down n2
	finish
	reconnect
	eventually is_back n2
	assert_lines 1 'n2 is lost: it was taken out of the job .* goes on without it$' err
	assert_lines 1 '^fence .*(WO_SYNC|WITHOUT SYNC)$'
}

@test "a node whose processes all die is lost without the wait for silence" {
	DCONN_LOST_AFTER=600 start_step --no-kill -N4 survivor-probe fencing 2
	await_running
	eventually has_links n3 4 # with a message unread, the kernel would reset and not close
	mapfile -t victims < <(pgrep --ns "$(<"$LAB/pid/n3")" --nslist net 'stepd|probe|dconn')
	peers=("$(agent_on n1)" "$(agent_on n2)" "$(agent_on n4)")
	kill -STOP "${victims[@]}" # so that none reports the death of another
	kill -STOP "${peers[@]}"   # so that none sends it a message as it dies
	kill -KILL "${victims[@]}"
	eventually has_links n3 0
	kill -CONT "${peers[@]}"
	await_survivors 3
	set_down n3
	finish
	leftover_files | xargs rm -rf
	eventually is_back n3
	assert_survivors '2 n3' 0 1 3
	assert_says 'n3 is lost: its connection to the launcher has closed'
}

@test "a get is enough to find that a node is lost" {
	start_step --no-kill -N3 survivor-probe fetching 2
	await_running
	cut_off n3
	await_survivors 2
	reconnect
	finish
	assert_survivors '2 n3' 0 1
}

@test "a node whose session was reset still hears of a loss" {
	start_step --no-kill -N4 survivor-probe fencing 1
	await_running
	reset_sideband n3
	kill -KILL "$(pgrep --exact --ns "$(<"$LAB/pid/n2")" --nslist net survivor-probe)"
	finish
	assert_status 137
	assert_survivors 1 0 2 3
}

# shellcheck disable=SC2016 # the tasks expand it
@test "a rank that never started, beside one that has, ends the step rather than hang it" {
	step --no-kill -N2 -n4 sh -c '[ "$SLURM_PROCID" != 1 ] || exec sleep 1; exec ending-probe wait-in-fence'
	assert_ended_by 'rank 1 on n1 exited with status 0 before PMIx_Init'
}

@test "a step that is cancelled does not say that it goes on" {
	start_step --no-kill -N2 script-probe 'init fence say=running await=never' \
		'init survive-term fence await=go finalize'
	await_running
	scancel --signal=TERM "$(step_id)"
	eventually has_lines 1 'task 0: Terminated' err
	hold_for 1 # in which the rank is given up
	touch go
	finish
	assert_silent
}

@test "an abort still ends a step that goes on" {
	step --no-kill -N3 ending-probe abort
	assert_status 42
	assert_ended_by 'rank 2 on n3 aborted with status 42'
}
