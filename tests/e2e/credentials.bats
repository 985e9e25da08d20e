# Credentials that expire within 2 s, under each AuthType that this Slurm has.
# plugin
# idle
# shellcheck disable=SC2016 # the script expands its own variables

load cluster

setup() {
	enter_test_folder
	SLOW_SPANK=$(slow_spank)
	export SLOW_SPANK
}

teardown() { leave_test_folder; }

auth_types() {
	echo munge
	! slurm_since 23.11 || echo slurm
}

# in_lab TYPE SCRIPT: runs it as root, with the job's srun for its arguments.
in_lab() {
	echo "auth/$1"
	status=0
	timeout 60 "$E2E_SOURCE/contrib/slurm-lab" -N 2 -p "$E2E_PLUGIN_DIR" -s "AuthType=auth/$1" \
		-s AuthInfo=ttl=2 bash -ec "$2" - "${AS_USER[@]}" "${SRUN[@]}" >out 2>err 3>&- || status=$?
}

@test "a node whose tasks start after its first credential has expired joins the others" {
	for type in $(auth_types); do
		in_lab "$type" 'for _ in 1 2; do echo "$SLOW_SPANK n2"; done >"$LAB/etc/plugstack.conf"
			"$@" -N2 -n4 pmix-probe modex'
		assert_passed modex 4
		assert_lines 2 'slow-spank: n2 waits' err
		assert_silent
		assert_lines 0 'srun: error' err
	done
}

@test "a node that finds srun stopped for longer than that joins afterwards" {
	for type in $(auth_types); do
		in_lab "$type" 'echo "$SLOW_SPANK n2" >"$LAB/etc/plugstack.conf"
			"$@" -N2 -n4 pmix-probe modex & srun=$!
			until pgrep --exact dconn-agent >/dev/null; do sleep 0.02; done
			kill -STOP $srun
			until (($(pgrep --count --exact pmix-probe) == 4)); do sleep 0.02; done
			hold_for 3
			kill -CONT $srun
			wait $srun'
		assert_passed modex 4
		assert_silent
	done
}

@test "a credential that srun cannot verify ends an MPI step with the cause, and no other step" {
	cc -shared -fPIC -o refusing.so "$BATS_TEST_DIRNAME/probes/refusing-munge.c"
	export refusing=$PWD/refusing.so
	in_lab munge 'export LD_PRELOAD="$LD_PRELOAD $refusing"; "$@" -N2 true; echo plain step; "$@" -N2 pmix-probe modex'
	assert_lines 1 '^plain step$'
	((status != 0 && status != 124))
	grep -E 'dconn: the launcher refuses the credential of n[12] \(auth/munge does not accept it.*; ending step' err
}
