# dconn bench under srun, where the ranks find rank 0 by its host name.
# lab: -N 3

load cluster

@test "the benchmarks run across nodes" {
	step -N2 dconn bench pingpong --only=latency --time=5
	assert_status 0
	assert_silent
	assert_lines 1 '^pingpong over tcp: 2 ranks, the first on n1 and the last on n2$'
	step -N3 -n4 --overcommit dconn bench barrier --time=5
	assert_status 0
	assert_silent
	assert_lines 4 '^  (linear|tree|dissemination|group) '
	step -N3 dconn bench failover --only=crash --time=5
	assert_status 0
	assert_silent
	assert_lines 1 '^failover over tcp: 3 ranks, the first on n1 and the last on n3$'
}

@test "a firewall before rank 0 ends the step with the cause" {
	firewall 'reject with tcp reset' n1 n2
	step -N2 --nodelist=n1,n2 dconn bench pingpong
	assert_failed
	assert_lines 1 '^dconn: .*cannot reach rank 0 at n1, port [0-9]+: Connection refused.*ending step' err
}
