# How steps end: one line of ours, a true exit status, and no wait.
# lab: -N 4 -s KillWait=2
# shellcheck disable=SC2016 # the tasks expand their own variables

load cluster

PMI_INIT='echo cmd=init pmi_version=1 pmi_subversion=1 >&$PMI_FD; read -ru "$PMI_FD"'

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

@test "an abort with 0 is a success, and one with a multiple of 256 is not" {
	for code in 0 256 512; do
		step -N2 -n4 ending-probe abort $code
		assert_status $((code != 0))
		assert_ended_by "rank 3 on [a-z0-9]+ aborted with status $code"
	done
}

@test "an abort with 0 over PMI, or by a connected child, is a success" {
	step -N2 bash -c "$PMI_INIT"'; ((PMI_RANK == 0)) || echo cmd=abort exitcode=0 >&$PMI_FD; sleep 600'
	assert_status 0
	assert_ended_by 'rank 1 on n2 aborted with status 0'
	step -N2 family-probe spawns-and-stays 1 ending-probe abort 0
	assert_status 0
	assert_ended_by 'rank 0 on n[12] aborted with status 0'
}

@test "an abort with 0 does not hide a rank that has failed" {
	start_step -N2 -n4 ending-probe fail-then-abort 5
	eventually has_lines 1 'task 0: Exited with exit code 5' err
	touch go
	finish
	assert_status 5
	assert_ended_by 'rank 3 on n2 aborted with status 0'
}

# Rank 3 aborts as soon as rank 0 has gone, which is before the head is told of that.
@test "nor does one over PMI, straight after the failure" {
	step -N2 -n4 bash -c "$PMI_INIT"'
		if ((PMI_RANK == 0)); then
			await_file ready
			echo $$ >pid.new && mv pid.new pid && exit 5
		fi
		((PMI_RANK == 3)) || exec sleep 600
		touch ready
		until [[ -e pid && ! -e /proc/$(<pid) ]] 2>/dev/null; do sleep 0.01; done
		rm ready && hold_for 0.07
		echo cmd=abort exitcode=0 >&$PMI_FD
		exec sleep 600'
	assert_status 5
}

# It writes 2 MB, which is more than srun buffers.
@test "what a rank wrote before the step was ended all arrives, however late it is read" {
	for how in abort crash; do
		: >err
		start bash -c '"$@" | { until [[ -e read || ! -e out ]]; do sleep 0.05; done; cat; }' - \
			"${SRUN[@]}" -N2 ending-probe last-words 45000 $how
		eventually has_lines 2 '^srun: error: n[12]: task [01]: ' err
		touch read
		finish
		rm read
		assert_lines 45000 '^line [0-9]+ of a long report'
		assert_ended_by 'rank 1 on n2'
	done
}

@test "a PMI rank gets time to flush its output after its abort" {
	step -N2 -n4 bash -c "$PMI_INIT"'; ((PMI_RANK == 3)) || exec sleep 600
		echo cmd=abort exitcode=9 >&$PMI_FD; hold_for 0.02; echo flushed'
	assert_status 9
	assert_lines 1 '^flushed$'
}

@test "ranks get SIGTERM, and SIGKILL only after KillWait" {
	step -N2 -n4 bash -c '((SLURM_PROCID == 3)) || trap "echo got TERM" TERM
		ending-probe abort 7 & while :; do sleep 0.1; done'
	assert_status 7
	assert_lines 3 '^got TERM$'
	assert_ended_by 'rank 3 on n2 aborted with status 7'
	# shellcheck disable=SC2154 # finish sets it
	((elapsed_ms >= 2000 && elapsed_ms < 15000))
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
	start_step -N4 --ntasks-per-node=2 sh -c '[ "$SLURM_PROCID" != 5 ] || await_file go; echo done'
	eventually has_lines 7 '^done$'
	eventually has_agents 1
	hold_for 1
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

@test "a rank that its libpmix has deadlocked ends the step" {
	step -N2 -n4 data-probe no-proc
	if has_ds21; then
		assert_ended_by 'rank 3 on n2 is deadlocked by a fault of its libpmix'
	else
		assert_passed no-proc 4
	fi
}

@test "so does one that a thread of a script has started" {
	step -N1 -n2 python3 -c 'import subprocess, threading
threading.Thread(target=subprocess.run, args=[["data-probe", "no-proc"]]).start()'
	if has_ds21; then
		assert_ended_by 'rank 1 on n1 is deadlocked by a fault of its libpmix'
	else
		assert_passed no-proc 2
	fi
}
