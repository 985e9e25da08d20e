# The known faults of the shared stores: with MPI libraries, in containers, and in large jobs.
# conda
# one-node
# shellcheck disable=SC2016 # the tasks expand their own variables
# shellcheck disable=SC2034 # helpers.bash reads AS_USER

load helpers

setup() {
	enter_test_folder
	shared=$(has_ds21 && echo ds21 || echo hash)
}
teardown() { leave_test_folder; }

# with_tmp MOUNT_OPTIONS COMMAND...: as root, with a /tmp of its own for the step's files.
with_tmp() {
	local AS_USER=()
	launch unshare --mount sh -c 'mount -t tmpfs -o "$0" none /tmp && exec "$@"' "$@"
}

# in_large_job AGENT CLIENT COMMAND...: the first two ranks of 8,192.
in_large_job() {
	local AS_USER=()
	launch env LD_LIBRARY_PATH="$E2E_CONDA/$1/lib" "$E2E_ONE_NODE" 4096 2 \
		env LD_LIBRARY_PATH="$E2E_CONDA/$2/lib" "${@:3}"
}

@test "the store and the topology outlast Open MPI 4, which asks to have their directory emptied" {
	launch dconn run -N 2 -n 4 sh -ec '
		mpi-probe hello; mpi-probe hello; data-probe mapped; openmpi5-probe hello'
	assert_store "$shared" 4
	assert_lines 3 '^ok hello, 4 ranks$'
}

@test "a job that removes the files itself still runs its next programs" {
	launch dconn run -N 2 -n 2 sh -ec '
		mpi-probe hello; store=${PMIX_DSTORE_21_BASE_PATH:?}; rm -rf "${store%/*}"
		mpi-probe hello; data-probe mapped'
	assert_store hash 2
	assert_lines 2 '^ok hello, 2 ranks$'
}

@test "an agent of any release serves the shared store" {
	for agent in pmix5 pmix6; do
		launch env LD_LIBRARY_PATH="$E2E_CONDA/$agent/lib" dconn run -N 2 -n 4 \
			env -u LD_LIBRARY_PATH sh -ec 'data-probe unread >&2; data-probe mapped'
		assert_status 0
		assert_lines 4 "^rank [0-3]: $shared\$"
	done
}

@test "a container that cannot see the store, or write there, keeps its own copies" {
	local AS_USER=() # the job is root's, since a chroot allows no user namespace
	for hide in 'mount -t tmpfs none /tmp' 'mount --bind -o ro /tmp /tmp'; do
		launch dconn run -N 2 -n 4 unshare --mount sh -ec "$hide; pmix-probe modex; data-probe mapped"
		assert_store hash 4
	done
}

@test "a disk with no room for the store, or that fills up, costs only speed" {
	with_tmp size=1m dconn run -N 2 -n 4 data-probe mapped
	assert_store hash 4
	REFRESH=yes with_tmp size=12m dconn run -N 2 -n 8 data-probe replace collect 3 1000000
	assert_passed replace 8
	assert_equal "$(<err)" ''
}

# Without reuse, these rounds would take 400 MB, and the values would no longer be shared.
@test "the store uses the space of replaced values again" {
	REFRESH=$(has_ds21 || echo yes) with_tmp size=16m dconn run -N 2 -n 4 data-probe replace collect 500 100000
	assert_passed replace 4
}

@test "a rank knows every other in a job of 102,400, which takes the store several segments" {
	# shellcheck disable=SC2034 # as root, since the build tree may be root's alone
	local AS_USER=()
	launch "$E2E_ONE_NODE" 12800 8 scale-probe attributes job-info
	assert_status 0
	assert_lines 1 '^ok attributes, 102400 ranks$'
}

@test "in a large job, ranks of PMIx 5 and 6 share the description of an agent of either" {
	for pair in 'pmix5 pmix5' 'pmix5 pmix6' 'pmix6 pmix5' 'pmix6 pmix6'; do
		# shellcheck disable=SC2086 # two words
		in_large_job $pair sh -ec 'data-probe mapped; scale-probe attributes'
		assert_store shmem2 2
		assert_lines 1 '^ok attributes, 8192 ranks$'
	done
}

@test "in a large job, a container that cannot see that description is told what to set" {
	hidden=(unshare --mount sh -c 'mount -t tmpfs none /tmp && exec "$@"' -)
	in_large_job pmix6 pmix6 "${hidden[@]}" scale-probe attributes
	assert_failed
	assert_says 'cannot share the description .* set PMIX_MCA_gds=hash'
	PMIX_MCA_gds='hash' in_large_job pmix6 pmix6 "${hidden[@]}" scale-probe attributes
	assert_passed attributes 8192
}

@test "a deadlock of libpmix is found in a container with its own process ids" {
	local AS_USER=()
	launch dconn run -n 2 unshare --pid --fork --kill-child data-probe no-proc
	if has_ds21; then
		assert_ended_by 'rank 1 on node0 is deadlocked by a fault of its libpmix'
	else
		assert_passed no-proc 2
	fi
}
