# The site's settings, from mpi.conf.
# lab: -N 2 -m DconnBackend=UCX -m DconnReport=yes -m DconnFallback=no -m DconnConnectTimeout=4
# lab: -m DconnBackendDir=/run/lab/work/backends -m PMIxTimeout=100 -m DconnInterface=ib0,198.18/16
# lab: -m PMIxShareServerTopology=no

load cluster

setup_file() {
	mkdir "$LAB/work/backends"
	cp "$(backend_dir)"/{tcp,ucx}.so "$LAB/work/backends"
}

@test "DconnBackend and DconnReport apply" {
	step -N2 pmix-probe modex
	assert_passed modex 2
	assert_connected_by ucx
}

@test "with PMIxShareServerTopology off, ranks are given no topology" {
	step -N2 -n4 layout-probe self topology
	assert_lines 4 'FAIL.*topology'
	step -N2 mpi-probe hello
	assert_passed hello 2
}

@test "a variable wins over its key" {
	DCONN_BACKEND=tcp step -N2 pmix-probe modex
	assert_connected_by tcp
	DCONN_REPORT=no step -N2 pmix-probe modex
	assert_passed modex 2
	assert_silent
}

@test "DconnBackendDir applies" {
	start_step -N2 ending-probe hold
	await_running
	grep -qF "$LAB/work/backends/ucx.so" "/proc/$(agent_on n2)/maps"
	touch go
	finish
	assert_passed hold 2
}

@test "DconnInterface applies" {
	DCONN_BACKEND=tcp start_step -N2 ending-probe hold
	await_running
	listeners n2 "$(agent_on n2)" | grep -v '^127\.' | cut -d: -f1 >addresses
	touch go
	finish
	assert_passed hold 2
	assert_equal "$(<addresses)" 198.18.0.3
}

@test "DconnConnectTimeout applies" {
	firewall drop n1 n2
	JOB_LIMIT=15 DCONN_BACKEND=tcp DCONN_REPORT=no step -N2 ending-probe wait-in-fence
	assert_status 1
	assert_ended_by 'n[12] cannot be reached from n[12]'
}
