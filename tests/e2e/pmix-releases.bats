# Ranks and agents whose libpmix is newer than the one that they were built with, in every pair.
# conda

load helpers

setup() { enter_test_folder; }
teardown() { leave_test_folder; }

RELEASES=(built pmix5 pmix6)

path_of() { [[ $1 == built ]] || echo "$E2E_CONDA/$1/lib"; }

# run_pair AGENT CLIENT NODES RANKS COMMAND...: an agent has its launcher's library path.
run_pair() {
	launch env LD_LIBRARY_PATH="$(path_of "$1")" dconn run -N "$3" -n "$4" \
		env LD_LIBRARY_PATH="$(path_of "$2")" "${@:5}"
}

# passes AGENT CLIENT NODES RANKS PROBE CHECK [ARG]
passes() {
	run_pair "$@"
	assert_passed "$6" "$4"
	assert_silent
}

@test "the agent and the ranks do load the newer libraries" {
	for release in 5 6; do
		# shellcheck disable=SC2016 # the rank expands it
		run_pair "pmix$release" "pmix$release" 1 1 sh -c 'echo "$PMIX_VERSION"; ldd "$(command -v pmix-probe)"'
		assert_lines 1 "^$release\\.[0-9]+\\.[0-9]+"
		assert_lines 1 "libpmix.* => $E2E_CONDA/pmix$release/"
	done
}

@test "under a newer libpmix, a flood of events arrives, registered files go, and ranks can log" {
	touch go
	for release in pmix5 pmix6; do
		passes $release $release 2 2 flood-probe flood 40 500000 family
		"${AS_USER[@]}" touch litter
		passes $release $release 1 1 cleanup-probe register self file=litter
		[[ ! -e litter ]]
		run_pair $release $release 2 4 services-probe logs
		assert_passed logs 4
	done
}

@test "under a newer libpmix, a default handler gets new and cached events" {
	for release in pmix5 pmix6; do
		passes $release $release 2 4 services-probe late-default
	done
}

@test "under a newer libpmix, no rank is told that a failed call succeeded" {
	for release in pmix5 pmix6; do
		passes "$release" built 2 6 collective-probe late
		passes "$release" "$release" 2 4 collective-probe one-limit
		passes "$release" "$release" 2 4 collective-probe refused
		passes "$release" "$release" 1 3 collective-probe disagree
	done
}

@test "groups and their info work for every pair" {
	for agent in "${RELEASES[@]}"; do
		for client in "${RELEASES[@]}"; do
			passes "$agent" "$client" 2 4 collective-probe group-info
		done
	done
}

@test "a reply that does not fit the socket arrives whole" {
	passes built pmix6 2 3 collective-probe group-info 8000000
}

@test "Open MPI 5's sessions work under every agent" {
	for agent in "${RELEASES[@]}"; do passes "$agent" built 2 4 openmpi5-probe session; done
}

@test "PMIx 6.1 carries a value above its own limit of 32 MiB" {
	passes pmix6 pmix6 2 2 pmix-probe allgather 40000000 1
}

@test "an agent on PMIx 6.1 outlives its library's complaint, here of a limit that the job has set" {
	export PMIX_MCA_ptl_base_max_msg_size=1
	run_pair pmix6 pmix6 2 2 data-probe publish 2000000
	assert_failed
	assert_ended_by 'rank 0 on node0 .*PMIx_Finalize'
}

@test "a newer libpmix serves start-up, queries and spawn" {
	for release in pmix5 pmix6; do
		for check in modex dmodex subfence; do
			passes "$release" built 2 4 pmix-probe "$check"
		done
		run_pair "$release" built 2 4 "${AS_PMIX3[@]}" pmix-probe dmodex
		assert_passed dmodex 4
		passes "$release" "$release" 2 4 services-probe queries
		passes "$release" "$release" 1 1 services-probe parent
		passes "$release" "$release" 2 4 family-probe spawn
	done
}

@test "input that PMIx 6.1.0 takes for delivered gets a line" {
	run_pair built pmix6 1 1 services-probe refusals
	assert_passed refusals 1
	assert_says 'PMIx_IOF_push is not supported'
}
