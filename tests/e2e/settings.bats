# The DCONN_ variables under srun, good and bad.
# lab: -N 2

load cluster

# refuses NAME=VALUE REGEX: no task starts, srun does not wait for any, and the one line matches.
refuses() {
	local -x "${1?}"
	step -N2 echo started
	assert_failed
	assert_says "${1%%=*}"
	assert_says "$2"
	assert_lines 0 started
	assert_lines 0 'Timed out waiting' err
}

# Makes the folder "backends", in which only tcp loads.
break_ucx() {
	mkdir backends
	ln -s "$(backend_dir)/tcp.so" backends
	echo 'This is not a shared object, though it is long enough to be taken for one.' >backends/ucx.so
	export DCONN_BACKEND_DIR=$PWD/backends
}

@test "by default the backend is tcp" {
	DCONN_REPORT=yes step -N2 pmix-probe modex
	assert_connected_by tcp
	DCONN_REPORT=yes DCONN_BACKEND=auto step -N2 pmix-probe modex
	assert_connected_by tcp
}

@test "the first backend of a list is used" {
	DCONN_REPORT=yes DCONN_BACKEND=ucx,tcp step -N2 pmix-probe modex
	assert_passed modex 2
	assert_connected_by ucx
}

@test "case, spaces and a carriage return in a value are tolerated" {
	DCONN_FALLBACK=True DCONN_REPORT=$' Yes\r' DCONN_BACKEND=$' UCX , Tcp\r' step -N2 pmix-probe modex
	assert_passed modex 2
	assert_connected_by ucx
}

@test "an unknown backend gets the list of the valid ones" {
	refuses DCONN_BACKEND=pigeon 'pigeon.*tcp.*ucx'
	refuses DCONN_BACKEND=tcp,pigeon 'pigeon.*tcp.*ucx'
}

@test "a misspelt variable gets one warning, and the step runs" {
	DCONN_BACKNED=ucx dconn_report=yes step -N2 pmix-probe modex
	assert_passed modex 2
	assert_says 'there is no setting (DCONN_BACKNED|dconn_report), [A-Za-z_]+; ignoring it. Valid are .*DCONN_BACKEND,'
}

@test "a bad yes or no gets the valid values" {
	refuses DCONN_REPORT=perhaps 'perhaps.*yes.*no'
	refuses DCONN_FALLBACK=perhaps 'perhaps.*yes.*no'
}

@test "a bad number of seconds is refused" {
	for value in soon -1 5x 99999999999999999999; do
		refuses DCONN_CONNECT_TIMEOUT=$value "$value.*seconds"
	done
}

@test "a bad device gets the valid forms" {
	for value in mlx5_0:0 mlx5_0:1:x mlx5_0,mlx5_1 :1; do
		refuses DCONN_DEVICE=$value 'NAME:PORT:GID-INDEX'
	done
}

@test "a bad interface, traffic class or service level gets the valid forms" {
	refuses DCONN_INTERFACE=10.1.0.0/33 'neither an address nor a subnet.*such as ib0'
	refuses DCONN_TRAFFIC_CLASS=256 'auto.*0 to 255'
	refuses DCONN_SERVICE_LEVEL=high 'auto.*0 to 15'
	DCONN_INTERFACE=' Auto' DCONN_TRAFFIC_CLASS=$'0x6A\r' DCONN_SERVICE_LEVEL=AUTO step -N2 pmix-probe modex
	assert_passed modex 2
	assert_silent
}

@test "the variables of the fabrics' libraries reach the agent, and others do not" {
	SLINGSHOT_VNIS=7 CXI_FORK_SAFE=1 PSM2_DEVICES=hfi PSM3_NIC=any FI_OPX_UUID=ab OTHER=1 \
		start_step -N2 ending-probe hold
	await_running
	tr '\0' '\n' <"/proc/$(agent_on n2)/environ" >environment
	touch go
	finish
	assert_passed hold 2
	assert_lines 5 '^(SLINGSHOT_VNIS=7|CXI_FORK_SAFE=1|PSM2_DEVICES=hfi|PSM3_NIC=any|FI_OPX_UUID=ab)$' environment
	assert_lines 0 '^OTHER=' environment
}

@test "a backend that will not load gives its path and the loader's reason" {
	break_ucx
	DCONN_FALLBACK=no DCONN_BACKEND=ucx step -N2 ending-probe wait-in-fence
	assert_status 1
	assert_ended_by "n[12] has no usable backend \(.*$PWD/backends/ucx.so: invalid ELF header"
}

@test "a backend that will not load is passed over for the next of the list" {
	break_ucx
	DCONN_REPORT=yes DCONN_BACKEND=ucx,tcp step -N2 pmix-probe modex
	assert_passed modex 2
	assert_lines 1 '^dconn: .*connections: 1 over tcp' err
}

@test "a backend that will not load ends nothing if nothing needs it" {
	break_ucx
	DCONN_BACKEND=ucx step -N2 hostname
	assert_status 0
	assert_lines 0 . err
	DCONN_BACKEND=ucx step -N1 -n2 pmix-probe modex
	assert_passed modex 2
	assert_silent
}

@test "UCX without a usable device ends the step, and says so" {
	DCONN_FALLBACK=no DCONN_BACKEND=ucx UCX_TLS=no_such_transport step -N2 ending-probe wait-in-fence
	assert_status 1
	assert_ended_by 'n[12] has no usable backend \(.*ucx'
}
