# An agent's memory levels off over calls that are repeated.

load jobs

private_kib() { awk '/^RssAnon/ { print $2 }' "/proc/$1/status"; }

# levels_off CALL COUNT KIB: the second COUNT calls add less than that to the agent of rank 0. The
# quarantine of a sanitizer would count as growth.
levels_off() {
	local agent before after
	ASAN_OPTIONS=${ASAN_OPTIONS-}:quarantine_size_mb=0:thread_local_quarantine_size_kb=0 \
		start dconn run -N 2 collective-probe repeats "$1" "$2"
	eventually has_lines 1 '^pass 0$'
	eventually has_agents 2
	agent=$(agent_of_rank 0)
	before=$(private_kib "$agent")
	touch go.0
	eventually has_lines 1 '^pass 1$'
	eventually has_agents 2
	after=$(private_kib "$agent")
	touch go.1
	finish
	assert_passed repeats 2
	((after - before < $3)) || fail "the agent has grown from $before KiB to $after"
}

@test "over groups with new names" { levels_off groups 2000 400; }
@test "over queries" { levels_off queries 1500 400; }
@test "over spawns" { levels_off spawns 40 700; }
