# The site asks for a longer log, by DebugFlags=MPI.
# lab: -N 1 -s DebugFlags=MPI

load cluster

@test "DebugFlags=MPI gives debug lines" {
	step -N1 pmix-probe modex
	assert_passed modex 1
	assert_silent
	eventually grep -q 'dconn: debug: n1: rank 0 ' "$LAB/log/n1.log"
}
