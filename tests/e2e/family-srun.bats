# Spawn under Slurm: the children are a step of the same job.
# lab: -N 3 -c 2 -s SchedulerParameters=bf_interval=1
# shellcheck disable=SC2016 # the ranks expand their own variables

load cluster

no_step_runs() { [[ -z $(step_id) ]]; }
only_first_step_runs() { [[ $(step_id) == "$SLURM_JOB_ID.0" ]]; }

@test "children meet their parents" {
	step -N2 -n4 family-probe spawn
	assert_passed spawn 4
	assert_lines 1 '^ok child-apps, 3 ranks$'
	assert_lines 0 . err
}

@test "Open MPI spawns" {
	step -N2 mpi-probe spawn
	assert_passed spawn 2
}

@test "children are a step of the job, whatever shaped the parent's" {
	allocate -N2 -n4
	SLURM_NTASKS_PER_NODE=1 step -N1 -n1 family-probe spawns 4 \
		sh -c 'echo "$SLURM_JOB_ID.$SLURM_STEP_ID $SLURM_NTASKS $(id -un)"'
	assert_passed spawns 1
	assert_lines 4 "^$SLURM_JOB_ID.1 4 nobody\$"
}

@test "children go to the hosts that are named, which must be the job's" {
	allocate -w 'n[1-2]' -N2 -n4
	step -N1 -n1 -w n1 family-probe spawns-on 3 n2.example.org:2,localhost 1 n1,n2
	printf 'rank %s\n' '0: n2' '1: n2' '2: n1' '3: n1' | assert_ranks
	step -N1 -n1 family-probe spawns-on 1 n2 2 ''
	printf 'rank %s\n' '0: n2' '1: n1' '2: n2' | assert_ranks
	for host in n3 /etc/hosts 'n[1-2]'; do
		step -N1 -n1 family-probe spawns-on 1 "$host"
		assert_lines 1 '^spawn: -179$'
		assert_says "cannot spawn sh: .* is not a node of job $SLURM_JOB_ID\$"
	done
}

@test "in a heterogeneous job, children go to their parent's component, or their host's" {
	allocate -w n3 -n2 : -w 'n[1-2]' -N2 -n4
	step --het-group=0,1 family-probe spawns 2 sh -c 'echo "child on $SLURMD_NODENAME"'
	assert_lines 2 '^child on n3$'
	step --het-group=1 -n4 family-probe spawn
	assert_passed spawn 4
	step --het-group=0 -n1 family-probe spawns-on 2 n2,n1
	printf 'rank %s\n' '0: n2' '1: n1' | assert_ranks
}

@test "a heterogeneous step of a batch script spawns" {
	eventually cluster_is_idle
	launch sbatch -N2 --ntasks-per-node=2 --output=log \
		--wrap "${SRUN[*]} -N1 -n1 family-probe spawn : -N1 -n1 family-probe spawn"
	eventually cluster_is_idle
	cat log
	assert_lines 1 '^ok child-apps, 3 ranks$' log
	assert_lines 1 '^ok spawn, 2 ranks$' log
}

@test "the children of a PMI spawn start in their parent's directory" {
	mkdir -m 755 inner
	cp "$(command -v pmi2-probe)" inner/local-probe
	step -N1 -n3 --overcommit --chdir="$PWD/inner" sh -c 'exec ./local-probe spawn text'
	assert_passed spawn 3
	assert_lines 3 '^child [012]: text$'
}

@test "--overcommit and --label reach the children" {
	step -N1 --overcommit --label family-probe spawns 5 echo child
	assert_status 0
	assert_lines 5 '^[0-4]: child$'
}

@test "children get what their parent's srun exports, and no more" {
	allocate -N1
	mkdir -m 755 tools
	printf '#!/bin/sh\necho "child: ${GIVEN-} ${NAMED-} ${KEPT-}"\n' >tools/report
	chmod 755 tools/report
	spawn=("$(command -v family-probe)" spawns 1)
	KEPT=kept step --export='ALL,GIVEN=a $b' "${spawn[@]}" tools/report
	assert_lines 1 '^child: a \$b  kept$'
	KEPT=kept NAMED=named step --export="NAMED,PATH=$PWD/tools" "${spawn[@]}" report
	assert_lines 1 '^child:  named $'
	KEPT=kept SRUN_EXPORT_ENV=GIVEN=given step "${spawn[@]}" sh tools/report
	assert_lines 1 '^child: given  $'
}

@test "children get their parent's CPUs a task, which count against the allocation" {
	allocate -N3 -n3 -c2
	step -N1 -n1 -c2 family-probe spawns 3 sh -c 'echo "$SLURMD_NODENAME $SLURM_CPUS_PER_TASK"'
	assert_passed spawns 1
	assert_equal "$(grep '^n' out | sort | xargs)" 'n1 2 n2 2 n3 2'
	step -N1 -n1 -c2 family-probe spawns 4 true
	assert_lines 1 '^spawn: -234$'
	assert_says '4 ranks of 2 CPUs each, .* are more than the 6 CPUs of job'
}

@test "in a heterogeneous step, children get the CPUs a task of their own component" {
	allocate -w n1 -n1 -c2 : -w n2 -n2
	step --het-group=0 -c2 family-probe spawns 1 printenv SLURM_CPUS_PER_TASK : \
		--het-group=1 -n1 -c1 family-probe spawns 1 true
	assert_passed spawns 2
	assert_lines 1 '^2$'
}

@test "children add to their parent's output files" {
	allocate -N2 --ntasks-per-node=2
	child=(sh -c 'echo "child out"; echo "child err" >&2')
	echo stale | tee log.named >errors
	chmod 666 log.named errors
	SLURM_JOB_NAME=named step -N1 -n1 --label --output=log.%x --error=errors \
		sh -c 'echo before; exec family-probe spawns 2 "$@"' - "${child[@]}"
	assert_status 0
	printf '%s\n' '0: before' '0: child out' '1: child out' | diff - <(grep -v spawn log.named | sort)
	printf '%s\n' '0: child err' '1: child err' | diff - <(sort errors)
	assert_lines 1 '^0: ok spawns' log.named
	assert_lines 0 . out

	mkdir -m 1777 inner
	step -N1 -n1 --chdir=inner --output=task.%t family-probe spawns 2 "${child[@]}"
	assert_lines 1 '^ok spawns' inner/task.0
	assert_lines 2 '^child (out|err)$' inner/task.0
	assert_lines 2 '^child (out|err)$' inner/task.1
}

@test "the children's srun keeps the variable that leads it to auth/slurm's socket" {
	SLURM_SACK_SOCKET=${SLURM_SACK_SOCKET:-/unused} step -N1 family-probe spawns 1 printenv SLURM_SACK_SOCKET
	assert_passed spawns 1
	assert_lines 1 '^/'
}

@test "a missing program, or too many ranks, is an error to the caller" {
	allocate -N2 -n4
	step -n1 -N1 family-probe spawns 4 no-such-program
	assert_passed spawns 1
	assert_says 'cannot spawn no-such-program: no-such-program is not found on n[12]$'
	assert_lines 1 . err
	step -n1 -N1 family-probe spawns 5 true
	assert_passed spawns 1
	assert_lines 1 '^spawn: -234$'
	assert_says '5 ranks are more than the 4 CPUs of job'
}

@test "a spawn that is slow to start keeps its time limit" {
	allocate -N2 -n4
	kill -STOP "$(<"$LAB/pid/n2")"
	start_step -N1 -n1 -w n1 family-probe spawns-in-time 4 touch ran
	eventually has_lines 1 '^ok spawns-in-time' || true
	kill -CONT "$(<"$LAB/pid/n2")"
	finish
	assert_passed spawns-in-time 1
	assert_says 'cannot spawn touch: its step did not start within the time limit'
	[[ ! -e ran ]]
}

@test "a child that aborts ends its parent, with its status" {
	step -N2 family-probe spawns-and-stays 1 family-probe child-aborts
	assert_failed
	assert_lines 1 '^dconn: step [0-9]+\.1, .* has failed while connected \(status 42\); ending' err
	assert_status 42
}

@test "with --no-kill the parent outlives it" {
	allocate -N2
	start_step -N2 --no-kill family-probe spawns-and-stays 1 family-probe child-aborts
	eventually has_lines 1 'aborted with status 42' err
	eventually only_first_step_runs
	touch go
	finish
	assert_status 42
	assert_lines 1 '^ok spawns-and-stays'
}

@test "a parent that is cancelled takes its children along" {
	allocate -N2
	start_step -N2 family-probe spawns-and-stays 2 sleep 600
	await_running
	scancel "$SLURM_JOB_ID.0"
	finish
	((status != 0 && status != 124))
	eventually no_step_runs
}
