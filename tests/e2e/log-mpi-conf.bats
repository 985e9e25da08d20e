# The site asks for a longer log, by DconnLog.
# lab: -N 1 -m DconnLog=Debug

load cluster

@test "DconnLog gives debug lines" {
	step -N1 pmix-probe modex
	assert_passed modex 1
	assert_silent
	eventually grep -q 'dconn: debug: n1: rank 0 ' "$LAB/log/n1.log"
}
