# The universe size is the task slots of the allocation, whatever part of it a step takes.
# lab: -N 2 -s SchedulerParameters=bf_interval=1

load cluster

SHOW=(layout-probe self universe)

assert_universe() {
	assert_status 0
	assert_equal "$(sed -n 's/^rank [0-9]*: //p' out | sort -u)" "$1"
}

# in_allocation OPTIONS COMMAND...
in_allocation() {
	eventually cluster_is_idle
	# shellcheck disable=SC2086 # several options
	launch salloc --quiet $1 "${@:2}"
}

@test "one rank sees all that salloc was asked for" {
	for asked in '5/-N2 -n5' '6/-N2 --ntasks-per-node=3' '3/-n3 -c2' '8/-N2 -c2 --exclusive'; do
		in_allocation "${asked#*/}" "${SRUN[@]}" -N1 -n1 "${SHOW[@]}"
		assert_universe "${asked%/*}"
	done
}

@test "a step that takes more CPUs a task sees as many slots as then fit" {
	in_allocation '-N1 -n6' "${SRUN[@]}" -n1 -c2 "${SHOW[@]}"
	assert_universe 3
}

@test "a rank in a batch job sees it too, with no variables exported" {
	launch sbatch --quiet -N2 -n4 --output=batch --wrap "${SRUN[*]} --export=NONE -N1 -n1 $(command -v layout-probe) self universe"
	eventually grep -qs '^ok' batch
	assert_lines 1 '^rank 0: 4$' batch
}

@test "the components of a heterogeneous job add up" {
	in_allocation '-n1 : -n3' "${SRUN[@]}" --het-group=0 "${SHOW[@]}"
	assert_universe 4
}

@test "an srun that makes its own allocation has its own size, as do its children" {
	step -N2 -n3 "${SHOW[@]}"
	assert_universe 3
	step -N2 -n3 family-probe spawns 1 "${SHOW[@]}"
	assert_universe 3
}

@test "children see their parent's universe" {
	in_allocation '-N2 -n5' "${SRUN[@]}" -N1 -n1 family-probe spawns 2 "${SHOW[@]}"
	assert_universe 5
}

@test "an srun that has only the job's number counts its CPUs, and no task gets our variable" {
	allocate -N2 --ntasks-per-node=4
	step -N1 -n1 -c2 "${SHOW[@]}"
	assert_universe 4
	step -N1 -n1 env
	assert_lines 0 UNIVERSE
}
