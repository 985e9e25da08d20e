# The site asks for a longer log, by SlurmdDebug=verbose.
# lab: -N 1 -s SlurmdDebug=verbose

load cluster

@test "SlurmdDebug=verbose gives info lines" {
	step -N1 pmix-probe modex
	assert_passed modex 1
	assert_silent
	eventually grep -q 'dconn: info: n1: rank 0 ' "$LAB/log/n1.log"
}
