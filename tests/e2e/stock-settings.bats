# One mpi.conf with every key of the stock plugin, which is installed too, and us as the default.
# lab: -N 2 -s MpiDefault=pmix_dconn -s LaunchParameters=use_interactive_step
# lab: -m PMIxCliTmpDirBase=/dev/shm -m PMIxCollFence=ring -m PMIxDebug=0 -m PMIxDirectConn=true
# lab: -m PMIxDirectConnEarly=true -m PMIxDirectConnUCX=true -m PMIxDirectSameArch=true
# lab: -m PMIxEnv=SITE_A=1;SITE_B=$(x)=y -m PMIxFenceBarrier=true -m PMIxNetDevicesUCX=eth0
# lab: -m PMIxTimeout=2 -m PMIxTlsUCX=tcp -m PMIxShareServerTopology=true -m DconnLostAfter=50
# shellcheck disable=SC2016,SC2030,SC2031 # the tasks expand their variables; each test has its own

load cluster

export SLURM_PMIX_TIMEOUT=60
LATE_RANK=(sh -c '[ "$SLURM_PROCID" != 1 ] || until [ -e go ]; do sleep 0.1; done
	exec script-probe "init fence finalize"')

@test "PMIxDirectConnUCX picks ucx, unless the job has its own wish" {
	export DCONN_REPORT=yes
	step -N2 pmix-probe modex
	assert_passed modex 2
	assert_connected_by ucx
	SLURM_PMIX_DIRECT_CONN_UCX=' False' step -N2 pmix-probe modex
	assert_connected_by tcp
	DCONN_BACKEND=tcp step -N2 pmix-probe modex
	assert_connected_by tcp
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
	DCONN_FALLBACK=no UCX_NET_DEVICES=no_such_device step -N2 ending-probe wait-in-fence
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
	assert_lines 1 'PMIxDirectConnUCX +true .*so the backend is ucx'
	assert_lines 1 'PMIxCollFence +ring .*needless'
	assert_lines 1 'PMIxTimeout +60 +environment'
}
