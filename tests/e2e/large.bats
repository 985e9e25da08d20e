# The most nodes and ranks that a small machine can host.
# lab: -N 32
# heavy

load cluster

@test "tcp: the probes pass on 32 nodes" { check_probes tcp 32 32 step -N32; }
@test "ucx: the probes pass on 32 nodes" { check_probes ucx 32 32 step -N32; }
@test "tcp: Open MPI starts on 32 nodes" { check_mpi tcp 32 32 step -N32; }
@test "ucx: Open MPI starts on 32 nodes" { check_mpi ucx 32 32 step -N32; }

@test "fences back to back on 21 nodes each get their own data" {
	step -N21 pmix-probe overtake 256 21
	assert_passed overtake 21
	assert_silent
}

# A cyclic list of 1,100 ranks is above the 4,096 bytes from which libpmix compresses. Only one
# rank of each node reads the maps; the others wait cheaply for a lock.
@test "peers resolve when there are so many ranks that libpmix compresses the maps" {
	exec {gate}>gate
	flock $gate
	# shellcheck disable=SC2016 # the tasks expand it
	start_step -w 'n[1-4]' -n1100 --overcommit --distribution=cyclic sh -c '
		[ "$SLURM_LOCALID" != 0 ] || exec layout-probe maps
		exec flock --shared gate true'
	eventually has_lines 4400 '^rank '
	flock --unlock $gate
	finish
	for ((rank = 0; rank < 1100; rank++)); do echo "rank $rank: n$((rank % 4 + 1))"; done | assert_ranks
	assert_silent
}

@test "a job that chooses a shared-memory store starts with more ranks than one batch registers" {
	PMIX_MCA_gds=^ds12 step -w 'n[1-4]' -n260 --overcommit pmix-probe barrier 8 1
	assert_passed barrier 260
	assert_silent
}

# The ranks of two nodes ask. The others exit at once, so most of the nodes asked about are gone.
# On a busy machine the 1,600 forks alone take a minute.
@test "ranks know the host, node and application of remote ranks in a job of 200 nodes" {
	# shellcheck disable=SC2016 # the tasks expand it
	JOB_LIMIT=200 launch dconn run -N 200 -n 1600 sh -c '
		case $((PMIX_RANK / 8)) in 0 | 100) exec scale-probe attributes job-info ;; esac'
	assert_passed attributes 1600
	assert_lines 2 '^rank_cpu_ms=[0-9.]+ rank_private_kib=[1-9][0-9]*$'
	assert_silent
}
