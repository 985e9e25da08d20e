# How steps end: one line of ours, a true exit status, and no wait.
# lab: -N 4
# shellcheck disable=SC2016 # the tasks expand their own variables

load cluster

# without_rank RANK STATUS CHECK SRUN-OPTION...: that rank exits, and the others run the check.
without_rank() {
	step "${@:4}" sh -c '[ "$SLURM_PROCID" != "$1" ] || exit "$2"; exec ending-probe "$3"' - "${@:1:3}"
}

@test "an abort gives srun its status, and its text is shown once" {
	for backend in tcp ucx; do
		DCONN_BACKEND=$backend step -N4 ending-probe abort
		assert_status 42
		assert_ended_by 'rank 3 on n4 aborted with status 42: "probe gave up on purpose"'
		assert_lines 1 'probe gave up' err
		assert_lines 0 'probe gave up' out
	done
}

@test "two ranks that abort at once are reported once" {
	step -N4 ending-probe abort 42 2
	assert_status 42
	assert_ended_by 'rank (2 on n3|3 on n4) aborted with status 42'
	assert_lines 1 'probe gave up' err
}

@test "an abort with 0, or with a multiple of 256, does not look like success" {
	for code in 0 256 512; do
		step -N2 ending-probe abort $code
		assert_status 1
		assert_ended_by "rank 1 on n2 aborted with status $code"
	done
}

@test "an abort ends a step of one node" {
	step -N1 -n2 ending-probe abort 7
	assert_status 7
	assert_ended_by 'rank 1 on n1 aborted with status 7'
}

@test "MPI_Abort gives srun its status" {
	step -N2 -n3 mpi-probe abort
	assert_status 42
	assert_ended_by 'rank 2 on n2 aborted with status 42'
}

@test "a rank that exits with 0 before PMIx_Init is named within 5 s" {
	for backend in tcp ucx; do
		DCONN_BACKEND=$backend without_rank 2 0 wait-in-fence -N4
		assert_status 1
		assert_ended_by 'rank 2 on n3 exited with status 0 before PMIx_Init'
		assert_within_5s
	done
}

@test "a rank that exits before PMIx_Init on the first node gives srun its status" {
	without_rank 0 3 wait-in-fence -N4
	assert_status 3
	assert_ended_by 'rank 0 on n1 exited with status 3 before PMIx_Init'
	assert_within_5s
}

@test "a rank that exits before PMIx_Init is named when its neighbour waits" {
	without_rank 1 0 wait-in-fence -N1 -n2
	assert_status 1
	assert_ended_by 'rank 1 on n1 exited with status 0 before PMIx_Init'
	assert_within_5s
}

@test "a rank that exits before PMIx_Init is named when a get waits for it" {
	without_rank 1 0 wait-in-get -N2
	assert_status 1
	assert_ended_by 'rank 1 on n2 exited with status 0 before PMIx_Init'
	assert_within_5s
}

@test "a rank that exits before PMIx_Init ends nothing if nothing waits for it" {
	without_rank 2 0 alone -N3
	assert_passed alone 3
	assert_silent
}

@test "a rank that exits without PMIx_Finalize is named" {
	step -N3 ending-probe exit 5
	assert_status 5
	assert_ended_by 'rank 2 on n3 exited with status 5 without PMIx_Finalize'
	assert_within_5s
}

@test "a rank that is killed is named, with its signal" {
	step -N2 --ntasks-per-node=2 --distribution=cyclic ending-probe crash
	assert_status 137
	assert_ended_by 'rank 3 on n2 was killed by signal 9 \(Killed\)'
	assert_within_5s
}

@test "a rank that finalizes and exits while a fence needs it is named" {
	step -N3 ending-probe finalize
	assert_status 1
	assert_ended_by 'rank 2 on n3 exited with status 0 after PMIx_Finalize'
	assert_within_5s
}

@test "a killed agent ends the step, and its node is named" {
	for backend in tcp ucx; do
		DCONN_BACKEND=$backend start_step -N3 ending-probe forever
		await_running
		start_clock
		kill -KILL "$(agent_on n2)"
		finish
		assert_failed
		assert_ended_by 'the agent on n2 died'
		assert_within_5s
	done
}

@test "the agents survive a signal that is meant for the tasks" {
	start_step -N2 --ntasks-per-node=2 ending-probe hold
	await_running
	scancel --signal=USR1 "$(step_id)"
	eventually has_lines 4 '^got USR1$'
	touch go
	finish
	assert_passed hold 4
	assert_silent
}

@test "srun hostname gets no output of ours" {
	step -N4 hostname
	assert_status 0
	assert_equal "$(sort out | xargs)" 'n1 n2 n3 n4'
	assert_lines 0 . err
	assert_within_5s
}

@test "tasks that never call PMIx may end at very different times" {
	start_step -N4 --ntasks-per-node=2 sh -c '[ "$SLURM_PROCID" != 5 ] || until [ -e go ]; do sleep 0.05; done; echo done'
	eventually has_lines 7 '^done$'
	eventually has_agents 1
	sleep 1
	start_clock
	touch go
	finish
	assert_status 0
	assert_lines 8 '^done$'
	assert_lines 0 . err
	assert_within_5s
}

@test "a failing task that never calls PMIx keeps its status, with no output of ours" {
	step -N2 sh -c 'exit $((SLURM_PROCID * 9))'
	assert_status 9
	assert_silent
}

@test "a program that does not exist leaves the message to Slurm" {
	step -N2 /no/such/program
	assert_status 2
	assert_silent
}
