# Where start-up time went: DCONN_REPORT and DCONN_TRACE.
# shellcheck disable=SC2016 # the ranks expand their own variables

load jobs

MS='[0-9.]+ ms'

@test "the report names the node that the others waited for" {
	DCONN_REPORT=yes launch dconn run -N 3 sh -c '[ "$PMIX_RANK" != 1 ] || hold_for 1; exec pmix-probe modex'
	assert_passed modex 3
	assert_says "slowest node node1: launch $MS, .* its ranks [0-9]{4,}\.. ms, exchange $MS"
}

@test "a trace has each node's exchange, and prints nothing" {
	DCONN_TRACE=trace.json launch dconn run -N 3 pmix-probe modex
	assert_passed modex 3
	assert_silent
	assert_equal "$(grep -o '"node[0-9]*"' trace.json | sort -u | xargs)" 'node0 node1 node2'
	assert_equal "$(grep -o '"exchange"' trace.json | wc -l)" 3
}

@test "a trace that cannot be written stops the step before it starts" {
	DCONN_TRACE=missing/trace.json launch dconn run -N 2 echo started
	assert_failed
	assert_says 'DCONN_TRACE="missing/trace.json" cannot be written: No such file'
	assert_lines 0 started
}

@test "a trace that finds the disk full costs a line, and not the job" {
	DCONN_TRACE=/dev/full launch dconn run -N 2 pmix-probe modex
	assert_passed modex 2
	assert_says 'was not written to /dev/full \(No space left'
}
