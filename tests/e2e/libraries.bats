# One --mpi= value for every MPI library, with no variable from the user. The job's user is not root.
# lab: -N 2 -s SchedulerParameters=bf_interval=1
# shellcheck disable=SC2016 # the tasks expand their own variables

load cluster

# MPICH's ranks share a node where they finalize: over TCP, that can hang under any launcher.
@test "application numbers follow a --multi-prog file, and the components of a step" {
	allocate -w n2 -n2 : -w n1 -n1
	printf '%s\n' '0 mpich-probe appnum 0' '1 mpich-probe appnum 1' >programs
	step -n2 --multi-prog programs
	assert_passed appnum 2
	assert_silent
	step --het-group=0 -n2 pmi2-probe appnum 0 : --het-group=1 pmi2-probe appnum 1
	assert_passed appnum 3
}

@test "MPICH spans nodes; its abort gives the status, and a rank that crashes is named" {
	allocate -N2 -n4
	step -N2 -n4 mpich-probe abort
	assert_status 42
	assert_ended_by 'rank 3 on n2 aborted with status 42'
	step -N2 -n2 mpich-probe crash
	assert_status 3
	assert_ended_by 'rank 1 on n2 exited with status 3 without PMIx?_Finalize'
}

# As Python's subprocess does.
@test "MPICH fails, and the step ends, if a wrapper has closed one rank's PMI_FD" {
	step -N2 bash -c '((PMI_RANK == 0)) || exec {PMI_FD}>&-; mpich-probe hello; exit'
	assert_failed
	grep -q 'Bad file descriptor' out err
	assert_ended_by 'rank 1 on n2 exited with status [0-9]+ before PMI_Init'
}

@test "a client of Slurm's libpmi2 runs, and its mapping of a cyclic layout is one round" {
	step -N2 -n4 --ntasks-per-node=2 --distribution=cyclic pmi2-probe attributes
	assert_passed attributes 4
	assert_lines 4 '^rank ([02]: 0|[13]: 1) \(vector,\(0,2,1\)\)$'
}

@test "Open MPI keeps to PMIx, though PMI_FD is set" {
	step -N2 bash -c '[[ -S /dev/fd/$PMI_FD ]] && mpi-probe hello &&
		echo cmd=get_maxes >&$PMI_FD && head -n1 <&$PMI_FD'
	assert_passed hello 2
	assert_lines 2 'needs_an_init_before_it$'
	assert_silent
}

@test "a client needs no munge in its libpmix, and MPICH is told which offer to take" {
	step -N2 sh -c 'echo "$PMIX_SECURITY_MODE $MPICH_PMI_VERSION"; PMIX_MCA_psec=^munge pmix-probe modex'
	assert_passed modex 2
	assert_lines 2 '^native 1$'
}

@test "a lookup ignores a range that makes no sense, as Open MPI 5.0.7 needs" {
	step -N2 basics-probe odd-range
	assert_passed odd-range 2
}

# As a container does, the task hides the spool directory and TmpFS, but for one directory.
@test "a client needs no files but those under PMIX_SERVER_TMPDIR" {
	# shellcheck disable=SC2034 # the job is root's, since a chroot allows no user namespace
	local AS_USER=()
	step -N2 unshare --mount sh -ec '
		mount -t tmpfs none /tmp
		mount -t tmpfs none /dev/shm
		mkdir /tmp/kept
		mount --bind "$PMIX_SERVER_TMPDIR" /tmp/kept
		mount -t tmpfs none "$LAB/spool"
		mkdir -p "$PMIX_SERVER_TMPDIR"
		mount --no-mtab --move /tmp/kept "$PMIX_SERVER_TMPDIR"
		exec pmix-probe allgather'
	assert_passed allgather 2
}

@test "the agent shares the tasks' mounts, and holds no device" {
	start_step -N2 ending-probe hold
	await_running
	agent=$(agent_on n1)
	task=$(pgrep --exact --ns "$agent" --nslist net ending-probe)
	assert_equal "$(readlink "/proc/$agent/ns/mnt")" "$(readlink "/proc/$task/ns/mnt")"
	assert_equal "$(find "/proc/$agent/fd" -lname '/dev/*' ! -lname /dev/null)" ''
	assert_lines 0 'hwloc_(opencl|gl|cuda|nvml|rsmi|levelzero)|libOpenCL' "/proc/$agent/maps"
	touch go
	finish
	assert_passed hold 2
}
