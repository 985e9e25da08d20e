# dconn status, on Slurm's steps of 32 nodes.
# lab: -N 32 -s SrunPortRange=60001-60200
# heavy
# shellcheck disable=SC2016 # the ranks expand their own variables
# shellcheck disable=SC2154 # ask sets asked

load cluster
load asking

# So that 32 ranks which poll leave a small machine time for anything else.
export OMPI_MCA_mpi_yield_when_idle=1

AS_ANOTHER='setpriv --reuid=daemon --regid=daemon --clear-groups'

has_step() { [[ $(step_id) ]]; }

# run_step ARGUMENT...: starts srun, and sets step to its name.
run_step() {
	start_step "$@"
	eventually has_step
	step=$(step_id)
}

@test "a rank asleep before MPI_Init is named, from any host, for its user alone" {
	run_step -N32 sh -c '[ "$SLURM_PROCID" != 5 ] || await_file go; exec mpi-probe hello'
	await_answer 'rank 5 on n6: not yet in PMIx_Init, holding up 31 ranks' "$step"
	assert_answer '31 0-4,6-31 n\[1-5,7-32\] in PMIx_Fence for [0-9]+ s, awaiting 5 $'
	ASKER="$LAB/on n9 ${AS_USER[*]}" ask --json
	assert_equal "$(jq -r '.step, .culprits.nodes' answer | xargs)" "$step n6"
	ASKER=$AS_ANOTHER ask "$step"
	assert_refusal "step $step belongs to another user"
	ASKER=$AS_ANOTHER ask
	assert_equal "$asked: $(<answer)" '0: dconn: you have no running step that uses dconn'
	touch go
	finish
	assert_passed hello 32
}

@test "a rank in MPI_Finalize is named, while the others are in a barrier" {
	run_step -N32 mpi-probe astray finalize
	await_running
	await_answer 'rank 5 on n6: in PMIx_Fence, waiting for 31 ranks that run on' "$step"
	await_answer 'rank 5 on n6: in PMIx_Fence, in MPI_Finalize.* ranks 0-4,6-31 .* MPI_Barrier' \
		"$step" --stacks
}

@test "a deadlock in MPI_Recv shows in the stacks" {
	run_step -N32 mpi-probe astray recv
	await_running
	await_answer 'ranks 4-5 on n\[5-6\]: running, in MPI_Recv, unlike the 30 ranks in MPI_Barrier' \
		"$step" --stacks
	assert_answer '\* ranks 4-5 on n\[5-6\]: mpi-probe MPI_Recv check_astray \(mpi-probe.c:[0-9]+\) main '
}

@test "a stopped agent and a dead first node are named, and the job goes on" {
	run_step -N32 script-probe 'init fence say=ready await=go fence finalize'
	eventually has_lines 32 ready
	kill -STOP "$(agent_on n17)"
	cut_off n1
	ask "$step" --stacks
	kill -CONT "$(agent_on n17)"
	reconnect
	assert_answer 'ranks 0,16 on n\[1,17\]: no answer from the node.* 30 1-15,17-31 n\[2-16,18-32\] running'
	touch go
	finish
	assert_status 0
	assert_silent
}

@test "a step is found by the one node that still runs, and a stopped srun gets a line" {
	run_step -N8 sh -c '[ "$SLURM_PROCID" != 5 ] || await_file go'
	await_answer '1 5 n6 not yet in PMIx_Init .* 7 0-4,6-7 n\[1-5,7-8\] exited with status 0' "${step%.*}"
	kill -STOP "$(launcher_pid)"
	ask "$step"
	kill -CONT "$(launcher_pid)"
	assert_refusal "step $step does not answer, though its nodes do. Is its srun stopped"
	touch go
	finish
	assert_status 0
	assert_silent
}

@test "a step without dconn, and one that does not exist, each get a line" {
	run_step -N2 --mpi=none await_file go
	ask "$step"
	assert_refusal "step $step does not use dconn"
	ask
	assert_equal "$asked: $(<answer)" '0: dconn: you have no running step that uses dconn'
	ask 9999.0
	assert_refusal 'no step 9999.0 is running'
	ask 9999
	assert_refusal 'no step of job 9999 is running'
}

@test "with no argument it shows each step of a job array, and a dconn run" {
	local array
	array=$("${AS_USER[@]}" sbatch --parsable --array=7-8 -N2 --wrap "${SRUN[*]} await_file go")
	start dconn run -N 3 await_file go
	eventually says '(.*"rank_count":[23],"node_count":[23],"summary"){3}' --json
	assert_equal "$(jq .node_count answer | sort | xargs)" '2 2 3'
	ask "${array}_7.0" --json
	assert_equal "$(jq -r .step answer)" "$(squeue --noheader --jobs="${array}_7" --format=%A).0"
	touch go
	finish
	assert_status 0
}
