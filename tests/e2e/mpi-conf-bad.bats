# A mistake in mpi.conf must not take the cluster down.
# lab: -N 2 -m DconnConnectTimeout=soon -m DconnBakend=tcp -m DconLog=info -m OtherPluginsKey=1

load cluster

@test "a bad value in mpi.conf leaves the nodes up for other steps" {
	launch srun --mpi=none -N2 hostname
	assert_status 0
	assert_lines 2 '^n[12]$'
}

@test "a bad value in mpi.conf fails our step, with one line that names the key" {
	step -N2 pmix-probe modex
	assert_failed
	assert_says 'DconnConnectTimeout.*soon.*seconds'
}

@test "a variable overrides a bad value in mpi.conf" {
	DCONN_CONNECT_TIMEOUT=20 step -N2 pmix-probe modex
	assert_passed modex 2
}

@test "a misspelt key of ours is named to the user, in slurmd's log, and by dconn check" {
	DCONN_CONNECT_TIMEOUT=20 step -N2 pmix-probe modex
	assert_passed modex 2
	assert_says 'mpi.conf has DconnBakend, DconLog, but there is no such key'
	grep -q 'error: dconn: mpi.conf has DconnBakend, DconLog,' "$LAB"/log/*n1*
	on n1 env DCONN_BACKEND=relay DCONN_BACKEND_DIR=/nowhere dconn check >out || true
	assert_lines 1 '^WARNING +settings: there is no key DconnBakend, DconLog\.'
}
