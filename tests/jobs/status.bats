# dconn status, on steps of dconn run.
# shellcheck disable=SC2016 # the ranks expand their own variables

load jobs
load ../e2e/asking

# run_step ARGUMENT...: starts dconn run, and sets step to its name.
run_step() {
	start dconn run "$@"
	step=$(eventually launcher_has_begun && launcher_pid)
}

launcher_has_begun() { [[ $(launcher_pid) ]]; }

pid_of_rank() {
	local pid
	for pid in $(own_processes); do
		! grep -qsz "^PMIX_RANK=$1\$" "/proc/$pid/environ" || echo "$pid"
	done
}

state_of() { sed 's/.*) \(.\).*/\1/' "/proc/$1/stat"; }

# The questions must have left no mark on the job.
assert_goes_on() {
	touch go
	finish
	assert_status 0
	assert_silent
}

@test "a rank that has not called PMIx_Init comes first, on a node where others wait" {
	local late='await=go init fence finalize' early='init fence finalize'
	run_step -N 3 -n 6 sh -c 'if [ "$PMIX_RANK" = 3 ]; then shift; fi; exec script-probe "$1"' - \
		"$early" "$late"
	await_answer 'rank 3 on node1: not yet in PMIx_Init, holding up 5 ranks' "$step"
	assert_answer "^step $step: 6 ranks on 3 nodes, connected by tcp"
	assert_answer 'STATE \* 1 3 node1 not yet .* 5 0-2,4-5 node\[0-2\] in PMIx_Fence for [0-9]+ s, awaiting 3 $'
	ask "$step" --json
	assert_lines 1 '' answer
	assert_answer '"culprits":\{"ranks":"3","rank_count":1,"nodes":"node1","node_count":1\}'
	assert_answer '"state":"waiting","text":"in PMIx_Fence","seconds":[0-9]+,"waits_for":"3"'
	assert_goes_on
}

@test "ranks in a get, running, finalized and exited are told apart" {
	run_step -N 5 script-probe 'init get=1 finalize' 'init await=go put finalize' \
		'init finalize await=go' 'init finalize exit=0' 'init await=go finalize'
	await_answer 'rank 1 on node1: running, holding up 1 rank .* 3 node3 exited with status 0' "$step"
	assert_answer '1 0 node0 in PMIx_Get for [0-9]+ s, awaiting 1 '
	assert_answer '1 2 node2 finalized '
	assert_answer 'STATE \* 1 1 node1 running .* 1 4 node4 running '
	assert_goes_on
}

@test "one rank in a fence that the others never enter is the one to look at" {
	run_step -N 4 script-probe 'init fence finalize' 'init await=go fence finalize'
	await_answer 'rank 0 on node0: in PMIx_Fence, waiting for 3 ranks that run on' "$step"
	assert_goes_on
}

@test "with no call open, the ranks that differ from most are the ones to look at" {
	run_step -N 4 script-probe 'init finalize await=go' 'init await=go finalize'
	await_answer 'rank 0 on node0: finalized, unlike the 3 ranks running' "$step"
	assert_goes_on
}

@test "a step that goes on shows how it lost a rank" {
	run_step -k -N 3 script-probe 'init await=go finalize' 'init kill' 'init await=go finalize'
	await_answer '1 1 node1 killed by signal 9 \(Killed\) without PMIx_Finalize' "$step"
}

@test "PMI ranks show their barrier, and who it lacks" {
	run_step -N 2 -n 4 bash -c '
		ask() { echo "$*" >&"$PMI_FD" && read -r -u "$PMI_FD"; }
		ask cmd=init pmi_version=1 pmi_subversion=1
		((PMI_RANK != 2)) || await_file go
		ask cmd=barrier_in; ask cmd=finalize'
	await_answer 'rank 2 on node1: running, holding up 3 ranks .* in PMI_Barrier for .*awaiting 2' "$step"
	assert_goes_on
}

@test "tasks that never use PMIx have stacks too, and their names stay text" {
	cp "$(command -v sleep)" $'odd\e[2J\xffname'
	run_step -N 2 sh -c './odd*name 60; true'
	await_answer 'no running task has called PMIx_Init' "$step"
	await_answer 'ranks 0-1 on node\[0-1\]: odd \[2J\?name .*nanosleep' "$step" --stacks
	assert_lines 0 $'\e' answer
}

@test "equal stacks print once, and no rank is left stopped or set going" {
	local stopped
	run_step -N 2 -n 6 script-probe 'init fence finalize' 'init fence finalize' \
		'init await=go fence finalize' 'init fence finalize'
	await_answer '\* rank 2 on node0: script-probe .*main \(script-probe.c:[0-9]+\) ranks 0-1,3-5 on node\[0-1\]: script-probe PMIx_Fence [^*]*main ' \
		"$step" --stacks
	ask "$step" --stacks --full
	assert_answer 'script-probe [^ ].* PMIx_Fence '
	stopped=$(pid_of_rank 4)
	kill -STOP "$stopped"
	await_answer 'rank 4 on node1: stopped by a signal, in PMIx_Fence' "$step" --stacks
	assert_equal "$(state_of "$stopped")" T
	kill -CONT "$stopped"
	assert_goes_on
}

@test "questions that overlap each get the stacks, and a rank loses no signal to them" {
	local round pids=() rank
	run_step -N 1 -n 2 bash -c 'count=0; trap "echo signal \$((++count))" USR1; echo ready
		until [[ -e go ]]; do :; done'
	eventually has_lines 2 ready
	rank=$(pid_of_rank 1)
	for round in 1 2 3 4; do
		"${AS_USER[@]}" dconn status "$step" --stacks --json >"answer$round" &
		pids+=($!)
	done
	for round in {1..10}; do
		kill -USR1 "$rank"
		eventually has_lines 1 "^signal $round\$"
	done
	wait "${pids[@]}"
	assert_equal "$(cat answer? | grep -v '"error"' | grep -c '"program":"bash"')" 4
	assert_goes_on
}

@test "where the kernel forbids a stack, the answer says why" {
	((EUID != 0 || ${#AS_USER[@]})) || AS_USER=(setpriv --bounding-set=-all --inh-caps=-all)
	install -m 111 "$(command -v sleep)" unreadable
	run_step -N 2 ./unreadable 60
	await_answer 'ranks 0-1 on node\[0-1\]: no stack: the kernel forbids ptrace' "$step" --stacks
}

@test "a stopped agent is named, and hides no node below it in the tree" {
	local agent
	run_step -N 34 script-probe 'init fence say=ready await=go fence finalize'
	eventually has_lines 34 ready
	agent=$(agent_of_rank 0)
	kill -STOP "$agent"
	ask "$step"
	kill -CONT "$agent"
	assert_answer '\* 1 0 node0 no answer from the node 33 1-33 node\[1-33\] running $'
	assert_goes_on
}

@test "a stopped launcher gets a line" {
	run_step -N 2 script-probe 'init say=ready await=go fence finalize'
	eventually has_lines 2 ready
	kill -STOP "$step"
	ask "$step"
	kill -CONT "$step"
	assert_refusal "step $step does not answer. Is dconn run stopped\?"
	assert_goes_on
}

@test "a step that ends while it is being asked ends as ever" {
	local agent
	run_step -N 2 script-probe 'init fence say=ready await=go finalize'
	eventually has_lines 2 ready
	agent=$(agent_of_rank 1)
	kill -STOP "$agent"
	ask "$step" --stacks &
	hold_for 0.3
	kill -CONT "$agent"
	assert_goes_on
	wait $!
}

@test "a squeue that fails gets one short line, with its last" {
	printf '#!/bin/sh\necho "error: first"; echo "fatal: last"; exit 1\n' >squeue
	chmod 755 squeue
	PATH=$PWD:$PATH launch dconn status 4999999.0
	assert_status 1
	assert_equal "$(<err)" 'dconn: squeue has failed (fatal: last)'
}

@test "a bad command line gets a line" {
	local words
	for words in '1.0 2.0' '--stack-depth' '1.0;x' '1.'; do
		# shellcheck disable=SC2086
		launch dconn status $words
		assert_status 2
		assert_says 'usage is: dconn status'
	done
}
