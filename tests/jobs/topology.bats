# The node's topology, which the agent reads once for its ranks.

load jobs

# The agent takes its topology from these variables, and the ranks do not have them.
UNTOLD=(env -u HWLOC_SYNTHETIC -u HWLOC_XMLFILE -u HWLOC_THISSYSTEM)
LARGE='package:2 numa:4 l3:4 l2:4 core:1 pu:2'

@test "ranks are given what they would have found, and map it from one file" {
	launch dconn run -n 2 topology-probe own
	grep '^rank ' out | sort >found
	launch dconn run -n 2 topology-probe given
	assert_ranks <found
	assert_lines 2 '^from [01]: the file$'
}

@test "the topology of 256 CPUs reaches the ranks, whichever store they read" {
	for stores in '' hash; do
		PMIX_MCA_gds=$stores HWLOC_SYNTHETIC=$LARGE \
			launch dconn run -N 2 -n 4 "${UNTOLD[@]}" topology-probe given
		assert_lines 4 '^rank [0-3]: 256 CPUs in 2 packages$'
		assert_lines 4 '^from [0-3]: the file$'
	done
}

@test "a rank that has the file's address in use still gets the topology" {
	HWLOC_SYNTHETIC=$LARGE launch dconn run -n 2 "${UNTOLD[@]}" topology-probe clash
	assert_lines 2 '^rank [01]: 256 CPUs in 2 packages$'
	has_lines 2 '^mapped already$' || assert_lines 2 '^from [01]: elsewhere$'
}

@test "the agent loads none of hwloc's plugins, which would open the GPUs" {
	start dconn run -n 2 ending-probe hold
	await_running
	assert_lines 0 '/hwloc/hwloc_|libOpenCL|libcuda|libnvidia' "/proc/$(agents)/maps"
	has_lines 0 libhwloc "/proc/$(agents)/maps" && fail 'these are not the agent'\''s maps'
	touch go
	finish
	assert_passed hold 2
}
