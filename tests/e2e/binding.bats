# Cores: ranks that are bound to them, and more ranks than there are. It needs a machine with two.
# lab: -N 2 -c 2 -s TaskPlugin=task/affinity
# shellcheck disable=SC2016 # the tasks expand their own variables

load cluster

cpus_of() { awk '/^Cpus_allowed_list/ { print $2 }' "/proc/$1/status"; }

@test "bound ranks are told their CPUs" {
	step -N2 -n4 --cpu-bind=threads sh -c '
		echo "truth $SLURM_PROCID $(grep Cpus_allowed_list /proc/self/status | cut -f2)"
		exec layout-probe self cpuset'
	assert_lines 4 '^truth [0-3] [0-9]+$'
	grep '^truth' out | sort | awk '{ print "rank " $2 ": hwloc:" $3 }' | assert_ranks
}

@test "bound ranks are told their rank in the package" {
	step -N2 -n4 --cpu-bind=threads layout-probe self package-rank
	printf 'rank %s\n' '0: 0' '1: 1' '2: 0' '3: 1' | assert_ranks
}

@test "bound ranks agree on their neighbours' locality" {
	step -N1 -n2 --cpu-bind=threads layout-probe all locality
	assert_status 0
	assert_lines 4 '^rank [01]: .*HT[0-9]+(:|$)'
	assert_equal "$(grep ^rank out | sort -u | wc -l)" 2
	assert_equal "$(grep ^rank out | cut -d' ' -f3 | sort -u | wc -l)" 2
}

@test "the agent does not keep the binding of the task that started it" {
	start_step -N1 -n2 --cpu-bind=threads ending-probe hold
	await_running
	[[ $(cpus_of "$(pgrep --oldest --exact ending-probe)") != *[-,]* ]]
	[[ $(cpus_of "$(agent_on n1)") == *[-,]* ]]
	touch go
	finish
	assert_passed hold 2
}

@test "a node with more ranks than cores is oversubscribed, and only that node" {
	allocate -N2 --ntasks-per-node=2
	step -N2 -n5 --overcommit --distribution=cyclic layout-probe self oversubscribed
	printf 'rank %s\n' '0: yes' '1: no' '2: yes' '3: no' '4: yes' | assert_ranks
}
