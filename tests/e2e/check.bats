# dconn check, on one node and between nodes, and the faults that it must agree with.
# lab: -N 3 -s SrunPortRange=60001-60200

load cluster
load listeners

# check [COMMAND...]: as root, on n1.
check() {
	status=0
	on n1 env "$@" dconn check >out 2>err || status=$?
}

# with_conf [LINE]: later commands see a slurm.conf with this line added.
with_conf() {
	printf 'Include %s\n%s\r\n' "$LAB/etc/slurm.conf" "${1-}" >slurm.conf
	export SLURM_CONF=$PWD/slurm.conf
}

assert_fault() {
	assert_status 1
	assert_lines 1 '^FAULT'
	assert_lines 1 "^FAULT +$1"
	assert_lines 1 'is NOT READY'
}

@test "a healthy node is ready, for root and for a user" {
	check
	assert_status 0
	for line in 'agent: dconn [0-9.]+, with .*PMIx' 'server: ' 'Slurm: [0-9.]+,' 'plugin: /.*mpi_pmix_dconn.so' \
		'slurmd: it has loaded' "SlurmdSpoolDir: $LAB/spool/n1" 'TmpFS: /tmp' 'ports: 60001-60200' \
		'backend: tcp starts'; do
		assert_lines 1 "^ok +$line"
	done
	assert_lines 1 'memory lock: slurmd.s'
	assert_lines 1 '^note +backend: ucx will not start \(ucx: it found no fabric'
	assert_lines 1 '^n1 is ready; faults: 0'
	check DCONN_BACKEND=tcp DCONN_BACKEND_DIR="$(only_tcp)" "${AS_USER[@]}"
	assert_status 0
	assert_lines 1 '^note +backend: ucx is not in .*install its package'
}

@test "only what would stop a job is a fault" {
	DCONN_BACKEND_DIR=$(only_tcp)
	export DCONN_BACKEND_DIR
	check DCONN_BACKEND=ucx DCONN_BAKEND=tcp
	assert_status 0
	assert_lines 1 '^WARNING +backend: ucx is not in'
	assert_lines 1 '^WARNING +settings: there is no setting DCONN_BAKEND'
	check DCONN_BACKEND=ucx DCONN_FALLBACK=no
	assert_fault 'backend: none of ucx starts.*DCONN_FALLBACK=yes'
	check DCONN_BACKEND=tpc
	assert_fault 'settings: DCONN_BACKEND="tpc" is not valid.*tcp'
}

@test "the faults of Slurm's files each come with a remedy" {
	DCONN_BACKEND_DIR=$(only_tcp)
	export DCONN_BACKEND_DIR
	with_conf "  plugindir = $LAB/plugins # without ours"
	check
	assert_fault "plugin: mpi_pmix_dconn.so is not in $LAB/plugins. Add /.* to PluginDir"
	with_conf 'TmpFS="/no such"'
	check
	assert_fault 'TmpFS: /no such: No such file.*Make it'
	echo $'TmpFS=/no/\\\nsuch' >lab.conf
	with_conf
	echo 'Include %c.conf' >>slurm.conf
	check
	assert_fault 'TmpFS: /no/such: No such file'
	with_conf SrunPortRange=9-1
	check
	assert_fault 'ports: SrunPortRange=9-1 is not valid'
	with_conf
	printf 'dconnlostafter=soon\r\nDconnBakend=tcp\n' >mpi.conf
	check
	assert_fault 'settings: DconnLostAfter="soon" in mpi.conf is not valid'
	assert_lines 1 '^WARNING +settings: there is no key DconnBakend'
	launch dconn config
	assert_status 1
	assert_lines 1 'DconnLostAfter +soon .*not valid'
	echo PMIxEnv=DCONN_BACKEND=bogus >mpi.conf
	check
	assert_fault 'settings: DCONN_BACKEND="bogus" is not valid'
}

@test "another Slurm than the plugin's is a fault" {
	mkdir bin
	printf '#!/bin/sh\necho slurm 99.11.1\n' >bin/slurmd
	chmod +x bin/slurmd
	check PATH="$PWD/bin:$PATH" DCONN_BACKEND_DIR="$(only_tcp)"
	assert_fault 'Slurm: it is 99.11.1, but the plugin was built for [0-9.]+ Build dconn again'
}

@test "under srun it tries each backend that is named between the nodes" {
	DCONN_BACKEND=tcp,ucx,ofi step -N3 -n5 dconn check
	assert_status 0
	for backend in tcp ucx ofi; do assert_lines 1 "^ok +$backend: 3 of 3 pairs connect, on 3 of 3 nodes"; done
	assert_lines 1 '^the 3 nodes are ready; faults: 0'
}

# count_ports COMMAND...: sets `ports` to the number that were opened on n1 meanwhile.
count_ports() {
	watch_listeners n1
	"$@"
	assert_status 0
	eventually nothing_is_left
	ports=$(closed_listeners n1 | wc -l)
}

# The measure is the same command with tcp alone installed.
opens_no_library_port() {
	local needed
	DCONN_BACKEND_DIR=$(only_tcp) count_ports "$@"
	needed=$ports
	UCX_TLS=tcp UCX_NET_DEVICES=all FI_PROVIDER=tcp count_ports "$@"
	assert_equal "$ports" "$needed"
	DCONN_BACKEND=ucx count_ports "$@"
	((ports > needed))
}

@test "it opens no port of UCX's or libfabric's unless that backend is named" {
	opens_no_library_port check
	assert_lines 1 '^ok +backend: ucx starts'
}

@test "nor does it under srun" { opens_no_library_port step -N2 --nodelist=n1,n2 dconn check; }

@test "it names the pair that a firewall parts, which is a fault only with no fallback" {
	DCONN_BACKEND_DIR=$(only_tcp)
	export DCONN_BACKEND_DIR
	firewall 'ip saddr != n1 reject with tcp reset' n2 n3
	step -N3 dconn check
	assert_status 0
	assert_lines 1 '^WARNING'
	assert_lines 1 '^WARNING +tcp: n2 and n3 cannot connect \(tcp .*refused.*Open SrunPortRange'
	assert_lines 1 'tcp: 2 of 3 pairs connect'
	DCONN_FALLBACK=no step -N3 dconn check
	assert_status 1
	assert_lines 1 '^FAULT +pairs: no listed backend connects n2 and n3'
}
