# One mpi.conf with every key of the stock plugin, which is installed too, and us as the default.
# lab: -N 2 -s MpiDefault=pmix_dconn -s LaunchParameters=use_interactive_step
# lab: -m PMIxCliTmpDirBase=/dev/shm -m PMIxCollFence=ring -m PMIxDebug=0 -m PMIxDirectConn=true
# lab: -m PMIxDirectConnEarly=true -m PMIxDirectConnUCX=true -m PMIxDirectSameArch=true
# lab: -m PMIxEnv=SITE_A=1;SITE_B=$(x)=y -m PMIxFenceBarrier=true -m PMIxNetDevicesUCX=eth0
# lab: -m PMIxTimeout=2 -m PMIxTlsUCX=tcp -m PMIxShareServerTopology=true -m DconnLostAfter=50
# shellcheck disable=SC2016,SC2030,SC2031 # the tasks expand their variables; each test has its own

load cluster
load listeners

export SLURM_PMIX_TIMEOUT=60
LATE_RANK=(sh -c '[ "$SLURM_PROCID" != 1 ] || await_file go
	exec script-probe "init fence finalize"')

# Gives the node the files of an RDMA port, so that UCX is started. It then finds no such device.
fake_rdma_port() {
	on "$1" sh -ec 'mkdir /tmp/class && mount --rbind /sys/class /tmp/class
		mount -t tmpfs none /sys/class
		for class in /tmp/class/*; do
			mkdir "/sys/class/${class##*/}" && mount --bind "$class" "/sys/class/${class##*/}"
		done
		umount -R /tmp/class && rmdir /tmp/class
		mkdir -p /sys/class/infiniband/mlx5_0/ports/1'
}

# The agent of n1 has had one listener that other nodes could reach, which is tcp's.
runs_on_tcp_alone() {
	watch_listeners n1
	step -N2 pmix-probe modex
	assert_passed modex 2
	assert_connected_by tcp
	eventually nothing_is_left
	assert_equal "$(exposed_addresses n1)" '*'
}

@test "PMIxDirectConnUCX means tcp where there is no fabric, with no warning and no port of UCX's" {
	export DCONN_REPORT=yes
	runs_on_tcp_alone
	DCONN_FALLBACK=no DCONN_DEVICE=mlx5_0 UCX_TLS=all UCX_NET_DEVICES=all runs_on_tcp_alone
	fake_rdma_port n1
	UCX_TLS=rc,tcp UCX_NET_DEVICES=mlx5_0:1,eth0 runs_on_tcp_alone
	on n1 umount -R /sys/class
}

@test "dconn check expects no ucx of PMIxDirectConnUCX where there is no fabric" {
	step -N2 dconn check
	assert_status 0
	assert_lines 1 '^note +ucx: it starts on no node \(ucx: it found no fabric'
	assert_lines 0 '^WARNING.*ucx'
}

@test "a job that names ucx gets it on sockets too" {
	watch_listeners n1
	DCONN_REPORT=yes DCONN_BACKEND=ucx step -N2 pmix-probe modex
	assert_connected_by ucx
	eventually nothing_is_left
	assert_equal "$(exposed_addresses n1)" 198.18.0.2
}

@test "without direct connections all goes through srun, with no warning" {
	firewall drop n1 n2
	DCONN_REPORT=yes SLURM_PMIX_DIRECT_CONN=no step -N2 pmix-probe dmodex
	assert_passed dmodex 2
	assert_connected_by relay
}

@test "the UCX keys reach the backend, not the tasks, and the job's variables win" {
	step -N2 env
	assert_lines 0 '^UCX_'
	DCONN_BACKEND=ucx DCONN_FALLBACK=no UCX_NET_DEVICES=no_such_device step -N2 ending-probe wait-in-fence
	assert_ended_by 'has no usable backend \(ucx'
}

@test "PMIxEnv reaches the tasks as text, over the job's own value" {
	SITE_A=mine step -N2 printenv SITE_A SITE_B
	assert_lines 2 '^1$'
	assert_lines 2 '^\$\(x\)=y$'
}

@test "the ranks' directory is where the key says, or the variable, and goes with the step" {
	step -N2 layout-probe self tmpdir
	assert_lines 2 '^rank [01]: /dev/shm/spmix_appdir_65534_[0-9.]+$'
	mkdir -m 777 'a b'
	SLURM_PMIX_TMPDIR=" $PWD/a b " step -N2 layout-probe self tmpdir
	assert_lines 2 "^rank [01]: $PWD/a b/spmix_appdir_65534_[0-9.]+\$"
	eventually rmdir 'a b'
	SLURM_PMIX_TMPDIR=relative step -N2 layout-probe self tmpdir
	assert_lines 2 '^rank [01]: /dev/shm/'
	assert_says 'valid is an absolute path; ignoring it'
	SLURM_PMIX_TMPDIR=/no/such step -N2 true
	assert_ended_by 'n[12] cannot use /no/such/spmix_appdir.*No such file'
}

@test "PMIxTimeout fails a fence that has no limit of its own, and says so" {
	SLURM_PMIX_TIMEOUT='' start_step -N2 "${LATE_RANK[@]}"
	eventually has_lines 1 '^fence (PMIX_ERR_)?TIMEOUT$'
	touch go
	finish
	assert_says 'a fence has failed after 2 s, the limit of SLURM_PMIX_TIMEOUT or PMIxTimeout'
}

@test "PMIxShareServerTopology gives the ranks a topology" {
	step -N2 layout-probe self topology
	assert_lines 2 '^rank [01]: <\?xml'
	step -N2 mpi-probe hello
	assert_passed hello 2
}

@test "a needless variable takes any value, and a bad value of another costs a warning" {
	SLURM_PMIX_FENCE=x SLURM_PMIX_FENCE_BARRIER=x SLURM_PMIX_SAMEARCH=x SLURM_PMIX_DIRECT_CONN_EARLY=x \
		SLURM_PMIX_DIRECT_CONN=perhaps step -N2 pmix-probe modex
	assert_passed modex 2
	assert_says 'SLURM_PMIX_DIRECT_CONN="perhaps" is not valid: .*yes.*; ignoring it'
}

# Its early connections can arrive while slurmstepd has given up root to start the tasks. munge then
# refuses their credential, and the stock plugin hangs.
@test "the stock plugin works beside us, with the same file" {
	export SLURM_PMIX_DIRECT_CONN_EARLY=false
	launch srun --mpi=pmix -N2 sh -c 'echo "$SITE_A $SLURM_PMIX_MAPPING_SERV"; exec pmix-probe modex'
	assert_passed modex 2
	assert_lines 2 '^1 .*vector'
}

@test "as MpiDefault we serve srun, in sbatch and salloc too, and with --pty" {
	export DCONN_REPORT=yes DCONN_BACKEND=tcp
	launch sbatch --quiet --wait -N2 --output=batch --wrap 'srun mpi-probe hello'
	assert_status 0
	assert_lines 2 '^ok hello, 2 ranks|1 over tcp' batch
	echo 'srun pmix-probe modex; exit' >commands
	for command in 'salloc -N2' 'srun --pty -N2 pmix-probe modex' 'salloc -N2 srun pmix-probe modex'; do
		eventually cluster_is_idle
		INPUT=commands SHELL=/bin/sh launch script --quiet --return --command "$command" /dev/null
		assert_status 0
		assert_lines 2 'ok modex, 2 ranks|1 over tcp'
	done
}

@test "dconn config shows each value, and where it came from" {
	DCONN_FALLBACK=' No' launch dconn config
	assert_status 0
	assert_lines 1 '^DCONN_FALLBACK +DconnFallback +No +environment$'
	assert_lines 1 "^DCONN_LOST_AFTER +DconnLostAfter +50 +$LAB/etc/mpi.conf\$"
	assert_lines 1 '^DCONN_CONNECT_TIMEOUT +DconnConnectTimeout +20 +default$'
	assert_lines 1 'PMIxDirectConnUCX +true .*so the backend is ucx on a fabric, else tcp'
	assert_lines 1 'PMIxCollFence +ring .*needless'
	assert_lines 1 'PMIxTimeout +60 +environment'
}
