# Fences and fetching, on each backend.
# lab: -N 5

load cluster

# on_each_backend CHECK RANKS SRUN-OPTION...
on_each_backend() {
	local backend check
	read -ra check <<<"$1"
	for backend in tcp ucx; do
		DCONN_BACKEND=$backend step "${@:3}" pmix-probe "${check[@]}"
		assert_passed "${check[0]}" "$2"
		assert_silent
	done
}

@test "tcp: the probes pass on 1 node" { check_probes tcp 1 3 step -N1 -n3; }
@test "ucx: the probes pass on 1 node" { check_probes ucx 1 3 step -N1 -n3; }
@test "tcp: the probes pass on 2 nodes" { check_probes tcp 2 4 step -N2 -n4; }
@test "ucx: the probes pass on 2 nodes" { check_probes ucx 2 4 step -N2 -n4; }
@test "tcp: the probes pass on 5 nodes" { check_probes tcp 5 5 step -N5; }
@test "ucx: the probes pass on 5 nodes" { check_probes ucx 5 5 step -N5; }
@test "ofi: the probes pass on 2 nodes" { check_probes ofi 2 4 step -N2 -n4; }

@test "tcp: the probes pass with an uneven, cyclic layout" {
	allocate -N3 --ntasks-per-node=3
	check_probes tcp 3 8 step -N3 -n8 --distribution=cyclic
}

@test "ucx: the probes pass with an uneven, cyclic layout" {
	allocate -N3 --ntasks-per-node=3
	check_probes ucx 3 8 step -N3 -n8 --distribution=cyclic
}

@test "tcp: Open MPI starts on 1, 2 and 5 nodes" {
	for nodes in 1 2 5; do check_mpi tcp $nodes $((nodes + 1)) step -N$nodes -n$((nodes + 1)); done
}

@test "ucx: Open MPI starts on 1, 2 and 5 nodes" {
	for nodes in 1 2 5; do check_mpi ucx $nodes $((nodes + 1)) step -N$nodes -n$((nodes + 1)); done
}

@test "a fence over a list completes when the first node has taken no part, and is gone" {
	for backend in tcp ucx; do
		rm -f go
		DCONN_BACKEND=$backend start_step -N5 pmix-probe without-first
		eventually has_lines 5 '^(running|ok .*)$'
		eventually has_agents 4
		touch go
		finish
		assert_passed without-first 5
		assert_silent
	done
}

@test "fences back to back each get their own data" {
	on_each_backend overtake 7 -N5 -n7
}

@test "a fence and a fetch carry a megabyte for each rank" {
	on_each_backend 'modex 1000000' 3 -N3
	on_each_backend 'dmodex 1000000' 3 -N3
}

@test "a fetch waits for data that is not yet committed" {
	on_each_backend early-fetch 4 -N3 -n4
}

@test "gets of no rank, a rank past the end, another namespace or the parent are refused at once" {
	for nodes in 1 2; do
		step -N$nodes -n4 pmix-probe bad-gets
		assert_passed bad-gets 4
		assert_silent
	done
}

@test "a fetch from a node that has finished and gone gives its data" {
	start_step -N2 pmix-probe fetch-from-gone
	await_running
	eventually has_agents 1
	touch go
	finish
	assert_passed fetch-from-gone 2
	assert_silent
}

times_out_once() {
	start_step "$@" pmix-probe timeout
	eventually has_lines 3 '^timed out$'
	touch go
	finish
	assert_passed timeout 4
	assert_lines 4 '^timed out$'
	assert_lines 0 'ending step' err
}

@test "a fence times out, for the late rank too, and the next works" { times_out_once -N4; }
@test "the same when the late rank shares its node" { times_out_once -N2 --ntasks-per-node=2; }
