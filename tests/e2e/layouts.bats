# What the ranks are told about their job, compared with where Slurm really put them.
# lab: -N 5 -s SchedulerParameters=bf_interval=1
# shellcheck disable=SC2016 # the tasks expand their own variables

load cluster

# Runs in each task, before the probe.
TELL_TRUTH='echo "truth $SLURM_PROCID $(uname -n) $SLURM_NODEID $SLURM_LOCALID"; exec layout-probe "$@"'

truth() { grep '^truth ' out | sort -k2n; }

# check_layout HOSTS SRUN-OPTION...: HOSTS is the host of each rank in turn.
check_layout() {
	local hosts=$1
	shift

	step "$@" sh -c "$TELL_TRUTH" - all host node local-rank node-rank
	assert_equal "$(truth | cut -d' ' -f3 | xargs)" "$hosts"
	truth | awk '{ print "rank " $2 ":", $3, $4, $5, $5 }' | assert_ranks

	step "$@" sh -c "$TELL_TRUTH" - self size nodes local-size local-leader local-peers
	truth | awk '
		{ host[$2] = $3; peers[$3] = peers[$3] "," $2 }
		!count[$3]++ { nodes++; leader[$3] = $2 }
		END {
			for (r = 0; r < NR; r++) {
				h = host[r]
				print "rank " r ":", NR, nodes, count[h], leader[h], substr(peers[h], 2)
			}
		}' | assert_ranks

	step "$@" sh -c "$TELL_TRUTH" - maps
	truth | awk '{ print "rank " $2 ":", $3 }' | assert_ranks
	assert_silent
}

@test "block layout" {
	check_layout 'n1 n1 n2 n2 n3 n3' -N3 --ntasks-per-node=2 --distribution=block
}

@test "cyclic layout with uneven counts" {
	allocate -N3 --ntasks-per-node=3
	check_layout 'n1 n2 n3 n1 n2 n3 n1' -N3 -n7 --distribution=cyclic
}

@test "plane layout" {
	allocate -N2 --ntasks-per-node=4
	check_layout 'n1 n1 n2 n2 n1 n1 n2' -N2 -n7 --distribution=plane=2
}

@test "arbitrary layout" {
	printf '%s\n' n4 n2 n2 n5 n4 n2 >hosts
	SLURM_HOSTFILE=hosts check_layout 'n4 n2 n2 n5 n4 n2' -n6 --distribution=arbitrary
}

@test "a step on the last nodes of an allocation" {
	allocate -N5 --ntasks-per-node=2
	check_layout 'n4 n4 n5 n5' --relative=3 -N2 -n4
}

across_components() {
	step --het-group=0 -N2 -n4 "$@" : --het-group=1 -n1 "$@" : --het-group=2 -n2 "$@"
}

@test "a heterogeneous step with unsorted node names is one namespace" {
	allocate -w 'n[4-5]' -N2 --ntasks-per-node=2 : -w n1 -n1 : -w n3 -n2
	across_components layout-probe all size nodes host local-rank
	assert_ranks <<-END
		rank 0: 7 4 n4 0
		rank 1: 7 4 n4 1
		rank 2: 7 4 n5 0
		rank 3: 7 4 n5 1
		rank 4: 7 4 n1 0
		rank 5: 7 4 n3 0
		rank 6: 7 4 n3 1
	END
	across_components layout-probe maps
	printf 'rank %s\n' '0: n4' '1: n4' '2: n5' '3: n5' '4: n1' '5: n3' '6: n3' | assert_ranks
	check_probes tcp 4 7 across_components
}

@test "a plain step in a heterogeneous allocation is an ordinary step" {
	allocate -w n5 -n1 : -w 'n[1-2]' -N2 --ntasks-per-node=2
	check_layout 'n1 n1 n2 n2' --het-group=1 -N2 -n4
	step --het-group=1 -N2 -n4 pmix-probe modex
	assert_passed modex 4
}

APPLICATION=(layout-probe self apps app app-size app-rank app-leader)

@test "each component of a heterogeneous step is an application" {
	allocate -w 'n[3-4]' -N2 -n2 : -w n1 -n3
	step --het-group=0 -n2 "${APPLICATION[@]}" : --het-group=1 -n3 "${APPLICATION[@]}"
	assert_ranks <<-END
		rank 0: 2 0 2 0 0
		rank 1: 2 0 2 1 0
		rank 2: 2 1 3 0 2
		rank 3: 2 1 3 1 2
		rank 4: 2 1 3 2 2
	END
	step --het-group=0 -n2 mpi-probe appnum 0 : --het-group=1 -n3 mpi-probe appnum 1
	assert_passed appnum 5
}

@test "an abort in one component ends a whole heterogeneous step" {
	allocate -w n4 -n1 : -w n2 -n1
	step --het-group=0,1 ending-probe abort
	assert_status 42
	assert_ended_by 'rank 1 on n2 aborted with status 42'
}

@test "each line of a --multi-prog file is an application" {
	printf '%s\n' '# a comment' "1,3-4 ${APPLICATION[*]}" "0 ${APPLICATION[*]}" "* ${APPLICATION[*]}" >programs
	step -N2 -n6 --multi-prog programs
	assert_ranks <<-END
		rank 0: 3 1 1 0 0
		rank 1: 3 0 3 0 1
		rank 2: 3 2 2 0 2
		rank 3: 3 0 3 1 1
		rank 4: 3 0 3 2 1
		rank 5: 3 2 2 1 2
	END
}

@test "a value that is put again replaces the old one in a step of several applications too" {
	printf '%s\n' '0,3 data-probe replace collect' '* env data-probe replace collect' >programs
	REFRESH=$(has_ds21 || echo yes) step -N2 -n4 --multi-prog programs
	assert_passed replace 4
}

@test "MPI_APPNUM follows the --multi-prog file" {
	printf '%s\n' '0 mpi-probe appnum 0' '1-2 mpi-probe appnum 1' >programs
	step -N2 -n3 --multi-prog programs
	assert_passed appnum 3
}

@test "a rank is told its command, and the mapping as MPICH reads it" {
	step -N2 -n4 --ntasks-per-node=2 layout-probe self anl-map argv
	assert_passed self 4
	assert_lines 4 '^rank [0-3]: \(vector,\(0,2,2\)\) .*layout-probe self anl-map argv$'
}

@test "the variables of the local rank agree with Slurm's" {
	step -N2 -n3 --overcommit --distribution=cyclic sh -c 'echo "rank $SLURM_PROCID:" $SLURM_LOCALID \
		$OMPI_COMM_WORLD_LOCAL_RANK $MPI_LOCALRANKID $OMPI_COMM_WORLD_LOCAL_SIZE $MPI_LOCALNRANKS'
	assert_ranks <<-END
		rank 0: 0 0 0 2 2
		rank 1: 0 0 0 1 1
		rank 2: 1 1 1 2 2
	END
}
