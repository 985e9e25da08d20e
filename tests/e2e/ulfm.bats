# Open MPI 5's fault tolerance, ULFM, with ranks that wait for each other inside MPI.
# lab: -N 4
# conda
# heavy
# shellcheck disable=SC2154 # stop_clock sets elapsed_ms

load cluster

export DCONN_LOST_AFTER=2 OMPI_MCA_mpi_ft_enable=1
# The ranks of a job outnumber the cores of a test machine.
export OMPI_MCA_mpi_yield_when_idle=1

# start_reducing SURVIVORS SRUN-OPTION...
start_reducing() {
	start_step -N4 --ntasks-per-node=2 "${@:2}" openmpi5-probe shrink "$1"
	await_running
}

# await_finished SURVIVORS: they have shrunk their communicator, used it, and finalized.
await_finished() {
	start_clock
	eventually has_lines "$1" "^rank [0-9]+: finished among $1\$"
	stop_clock
	echo "# the survivors finished after $elapsed_ms ms" >&3
	((elapsed_ms < (DCONN_LOST_AFTER + 5) * 1000))
	assert_lines 0 'ending step' err
}

# The job ends as soon as the node is back. An ARP request from the cut that is about to fail would
# take Slurm's message with it, and leave the job completing for a minute.
reconnect_and_finish() {
	local host
	for host in ctl n1 n2 n3 n4; do on "$host" ip neighbour flush all; done
	reconnect
	finish
}

kill_a_rank_on() { kill -KILL "$(pgrep --newest --ns "$(<"$LAB/pid/$1")" --nslist net 'mpi.*-probe')"; }

@test "Open MPI 5 without ULFM is not watched, though it registers the same handler" {
	unset OMPI_MCA_mpi_ft_enable
	start_reducing 1 --no-kill
	hold_for 1
	before=$(segments_sent n1 "$(agent_on n1)")
	hold_for 1
	assert_equal "$(segments_sent n1 "$(agent_on n1)")" "$before"
	touch go
	finish
	assert_status 0
	assert_silent
}

@test "ULFM shrinks and finishes after a rank is killed" {
	start_reducing 7 --no-kill
	kill_a_rank_on n2
	await_finished 7
	finish
	assert_status 137
	assert_says 'rank [23] on n2 was killed by signal 9 .* goes on without it'
}

@test "without --no-kill, the line that ends a step of ULFM names that option" {
	start_reducing 1
	kill_a_rank_on n2
	finish
	assert_ended_by 'rank [23] on n2 was killed by signal 9'
	assert_says 'with --no-kill the step would go on'
}

@test "ULFM shrinks and finishes after a node is cut off in MPI_Allreduce" {
	start_reducing 6 --no-kill
	cut_off n3
	await_finished 6
	reconnect_and_finish
	assert_lines 1 '^dconn: n3 is lost: .*; step [0-9.]+ goes on without it' err
}

@test "ULFM shrinks and finishes after the first two nodes are cut off together" {
	start_reducing 4 --no-kill
	cut_off n1 n2
	await_finished 4
	reconnect_and_finish
	assert_lines 2 '^dconn: n[12] is lost: .*; step [0-9.]+ goes on without it' err
}

@test "ULFM may be turned on in the user's file of parameters, whose last line counts" {
	unset OMPI_MCA_mpi_ft_enable
	mkdir -m 755 .openmpi
	install -m 644 <(printf '%s\n' 'coll_han_priority = 0' 'mpi_add_procs_cutoff = 100' \
		'mpi_ft_enable = false' '--mca mpi_ft_enable true') .openmpi/mca-params.conf
	start_reducing 6 --no-kill
	cut_off n4
	await_finished 6
	reconnect_and_finish
}
