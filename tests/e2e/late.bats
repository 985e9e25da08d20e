# A node that starts long after the others, and long after the limit on a connect.
# lab: -N 3 -s Prolog=/run/lab/work/prolog -s MessageTimeout=100 -s BatchStartTimeout=100
# idle
# shellcheck disable=SC2016 # the tasks and the prolog expand their own variables

load cluster

set_prolog() {
	printf '#!/bin/sh\n%s\n' "$1" >"$LAB/work/prolog"
	chmod 755 "$LAB/work/prolog"
}

assert_waited_for() {
	assert_passed modex 3
	assert_says "\<$1\>"
	assert_lines 0 'ending step' err
}

@test "a node whose prolog takes a minute is named, and the job succeeds" {
	set_prolog "[ \$SLURMD_NODENAME != n3 ] || $(command -v hold_for) 60"
	DCONN_LOST_AFTER=3 JOB_LIMIT=120 step -N3 pmix-probe modex
	assert_waited_for n3
}

@test "a node whose rank is slow to reach PMIx_Init is named, and the job succeeds" {
	set_prolog true
	DCONN_CONNECT_TIMEOUT=8 step -N3 sh -c '[ "$SLURM_PROCID" != 0 ] || hold_for 15; exec pmix-probe modex'
	assert_waited_for n1
}

@test "a node whose slurmstepd has given up root, for a slow SPANK plugin, joins the others" {
	set_prolog true
	for node in n1 n3; do
		echo "$(slow_spank) $node" >"$LAB/etc/plugstack.conf"
		DCONN_FALLBACK=no DCONN_REPORT=yes DCONN_BACKEND=tcp step -N3 pmix-probe modex
		rm "$LAB/etc/plugstack.conf"
		assert_lines 1 "slow-spank: $node waits as user 65534" err
		assert_passed modex 3
		assert_connected_by tcp
	done
}
