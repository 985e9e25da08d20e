# The installed dconn run, with MPI libraries. tests/jobs has the tests that need neither.

load helpers

setup() {
	enter_test_folder
	mkdir -m 1777 tmp
	export TMPDIR=$PWD/tmp
}

nothing_is_left() { [[ -z $(pgrep --uid nobody)$(ls -A tmp) ]]; }

teardown() {
	local left=0
	[[ ${job_pid-} ]] || eventually nothing_is_left || left=1
	pgrep --list-full --uid nobody || true
	leave_test_folder
	((!left))
}

@test "Open MPI starts on each backend" {
	export OMPI_MCA_btl_tcp_if_include=lo
	check_mpi tcp 4 8 launch dconn run -N 4 -n 8
	check_mpi ucx 4 8 launch dconn run -N 4 -n 8
}

@test "Open MPI spawns, and connects by name" {
	for check in spawn accept; do
		launch dconn run -N2 mpi-probe "$check"
		assert_passed "$check" 2
	done
}

@test "MPICH starts as one job, and knows which ranks share a node" {
	launch dconn run -N 2 -n 3 mpich-probe nodes 2
	assert_passed nodes 3
	assert_silent
}

@test "the command and the library have one version" {
	launch dconn --version
	assert_status 0
	grep -qF "$(pkg-config --modversion dconn)" out
}
