# The current MPI libraries, from conda-forge, with two ranks a node. The job's user is not root.
# lab: -N 2 -s SchedulerParameters=bf_interval=1
# conda
# heavy

load cluster

# The ranks of a job outnumber the cores of a test machine.
export OMPI_MCA_mpi_yield_when_idle=1

# passes PROBE CHECK [ARGUMENT]
passes() {
	step -N2 -n4 "$@"
	assert_passed "$2" 4
	assert_silent
}

check_world() {
	allocate -N2 --ntasks-per-node=2
	passes "$1" nodes 2
	passes "$1" names
	printf '%s\n' "0 $1 appnum 0" "1-3 $1 appnum 1" >programs
	step -N2 -n4 --multi-prog programs
	assert_passed appnum 4
}

check_dynamic() {
	allocate -N2 --ntasks-per-node=2
	passes "$1" accept
	passes "$1" spawn
}

check_endings() {
	allocate -N2 --ntasks-per-node=2
	step -N2 -n4 "$1" abort
	assert_status 42
	assert_ended_by 'rank 3 on n2 aborted with status 42'
	step -N2 -n4 "$1" crash
	assert_status 3
	assert_ended_by 'rank 3 on n2 exited with status 3 without PMIx?_Finalize'
}

@test "a crash is named, though another rank aborts over it first, as Open MPI 5 does" {
	allocate -N2 --ntasks-per-node=2
	step -N2 -n2 script-probe 'init fence abort=14' 'init fence kill'
	assert_status 137
	assert_ended_by 'rank 1 on n2 was killed by signal 9'
	step -N2 -n2 script-probe 'init fence abort=14' 'init fence await=never'
	assert_status 14
	assert_ended_by 'rank 0 on n1 aborted with status 14'
}

@test "Open MPI 5 knows its nodes, names and application numbers" { check_world openmpi5-probe; }
@test "Open MPI 5 accepts and spawns" { check_dynamic openmpi5-probe; }
@test "Open MPI 5: an abort gives the status, and a crash is named" { check_endings openmpi5-probe; }

# Its UCX component crashes in a second session, under any launcher.
@test "Open MPI 5 opens one session after another, and one for some ranks" {
	allocate -N2 --ntasks-per-node=2
	OMPI_MCA_pml=ob1 passes openmpi5-probe session twice
	passes openmpi5-probe session subset
}

@test "Open MPI's default handler does not abort over an event that is meant for others" {
	for probe in mpi-probe openmpi5-probe; do
		# shellcheck disable=SC2016 # the rank's shell expands these
		launch dconn run -N 2 -n 4 $probe runs 'env -i PATH="$PATH" PMIX_MCA_psec=native \
			TOOL_NOTIFIES=1 tool-probe "$PMIX_SERVER_URI4" && hold_for 0.3'
		assert_passed runs 4
		assert_silent
	done
}

@test "MPICH 5 knows its nodes, names and application numbers" { check_world mpich5-probe; }
@test "MPICH 5: an abort gives the status, and a crash is named" { check_endings mpich5-probe; }

# MPICH cannot fit a UCX address into a port name.
@test "MPICH 5 accepts and spawns" { MPIR_CVAR_CH4_NETMOD=ofi check_dynamic mpich5-probe; }

@test "MPICH 5 opens one session after another, and one for each half of the ranks" {
	allocate -N2 --ntasks-per-node=2
	passes mpich5-probe session twice
	passes mpich5-probe session halves
}

# Of these builds only 4.2 has PMI-2.
@test "MPICH 4.2 and 4.3 open one session after another" {
	export MPIR_CVAR_CH4_NETMOD=ofi
	allocate -N2 --ntasks-per-node=2
	passes mpich42-probe session twice
	MPIR_CVAR_PMI_VERSION=2 passes mpich42-probe session twice
	passes mpich43-probe session twice
}

@test "Open MPI 5 is started by a program of Open MPI 4, whose libpmix has munge" {
	allocate -N2 --ntasks-per-node=2
	launch mpi-probe runs "${SRUN[*]} -N2 -n2 openmpi5-probe nodes 2"
	assert_passed nodes 2
	assert_lines 0 . err
}

# one_rank_sees_all PROBE
one_rank_sees_all() {
	step -N1 -n1 "$1" universe 4
	assert_passed universe 1
}

@test "MPI_UNIVERSE_SIZE is the allocation's tasks, over PMIx, PMI-1 and PMI-2" {
	allocate -N2 --ntasks-per-node=2
	one_rank_sees_all mpi-probe
	one_rank_sees_all openmpi5-probe
	one_rank_sees_all mpich5-probe
	MPIR_CVAR_PMI_VERSION=2 one_rank_sees_all mpich42-probe
}

@test "a shell runs MPI programs after an abort, at once, with its descriptors closed, and spawns" {
	allocate -N2 --ntasks-per-node=2
	# shellcheck disable=SC2016 # the shell expands these
	step -N1 -n1 bash -c 'for probe in mpich-probe mpich5-probe mpi-probe; do
			$probe abort 2>/dev/null; echo "status $?"
			$probe hello & (for fd in {3..30}; do exec {fd}>&-; done; $probe hello); wait
		done; mpich5-probe spawn; echo the shell lives'
	assert_status 0
	assert_lines 3 '^status 42$'
	assert_lines 6 '^ok hello, 1 ranks$'
	assert_lines 2 '^(ok spawn|the shell lives)'
	assert_silent
}
