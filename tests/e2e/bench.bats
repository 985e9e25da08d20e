# dconn bench, under dconn run. These check what it reports, and never how fast.

load helpers

setup() { enter_test_folder; }
teardown() { leave_test_folder; }

# bench NODES RANKS ARGUMENT...
bench() { launch dconn run -N "$1" -n "$2" dconn bench "${@:3}" --time=5; }

# assert_json FILTER EXPECTED
assert_json() { assert_equal "$(jq --compact-output "$1" out)" "$2"; }

assert_times() {
	assert_json "$1 | all(0 < .median_us and .median_us <= .p99_us and .samples >= 3)" true
}

check_pingpong() {
	DCONN_BACKEND=$1 DCONN_FALLBACK=no bench 2 2 pingpong --json
	assert_status 0
	assert_silent
	assert_json '[.benchmark, .ranks, .backends]' "[\"pingpong\",2,[\"$1\"]]"
	assert_json '[.latency[].bytes]' '[8,64,512,4096,32768,262144,1048576]'
	assert_times .latency
	assert_json '[.bandwidth[].call]' '["dconn_send_buffer","dconn_send"]'
	assert_json '.bandwidth | all(.bytes == 1048576 and .window == 16 and .mb_per_s > 0)' true
	assert_json '[.pool[].checksums_on]' '["pool","progress thread"]'
	assert_json '.pool | all(.bulk_mb_per_s > 0)' true
	assert_times .pool
}

check_barrier() {
	DCONN_BACKEND=$1 DCONN_FALLBACK=no bench 3 5 barrier --json
	assert_status 0
	assert_silent
	assert_json '[.benchmark, .ranks, .backends]' "[\"barrier\",5,[\"$1\"]]"
	assert_json '[.barriers[].algorithm]' '["linear","tree","dissemination","group"]'
	assert_times .barriers
}

candidates() { pgrep --exact dconn-candidate; }
has_no_candidates() { ! candidates; }

check_failover() {
	DCONN_BACKEND=$1 DCONN_FALLBACK=no bench 3 3 failover --json
	assert_status 0
	assert_silent
	assert_json '[.benchmark, .ranks, .backends]' "[\"failover\",3,[\"$1\"]]"
	assert_json '[.commit[], .crash[], .stop[] | .candidates]' '[3,3,3]'
	assert_times '.commit + .crash + .stop'
	has_no_candidates
}

@test "tcp: pingpong gives every section as JSON" { check_pingpong tcp; }
@test "ucx: pingpong gives every section as JSON" { check_pingpong ucx; }
@test "tcp: barrier names each algorithm" { check_barrier tcp; }
@test "ucx: barrier names each algorithm" { check_barrier ucx; }
@test "tcp: failover times commits, crashes and stops" { check_failover tcp; }

@test "failover prints a table, and leaves ranks beyond the ninth idle" {
	bench 1 10 failover --only=commit
	assert_status 0
	assert_silent
	assert_lines 1 '^ +candidates +bytes +round_ms +median_us +p99_us +mean_us +samples$'
	assert_lines 1 '^ +9 +64 +10( +[0-9]+\.[0-9]){3} +[0-9]+$'
}

@test "pingpong prints tables, once, for the first rank and the last" {
	bench 3 6 pingpong
	assert_status 0
	assert_silent
	assert_lines 1 '^pingpong over tcp: 6 ranks, the first on node0 and the last on node2$'
	assert_lines 1 '^ +bytes +median_us +p99_us +mean_us +samples$'
	assert_lines 7 '^ +[0-9]+( +[0-9]+\.[0-9]){3} +[0-9]+$'
	assert_lines 1 '^  dconn_send_buffer +one buffer, once +1048576 +16 +[0-9.]+$'
	assert_lines 2 '^  (pool|progress thread) +[0-9]'
}

@test "barrier prints a table, also for ranks of one node" {
	bench 1 2 barrier
	assert_status 0
	assert_lines 3 '^  (linear|tree|dissemination) +remote memory +[0-9]'
	assert_lines 1 '^  group +messages +[0-9]'
}

@test "--only leaves out the other sections" {
	bench 2 2 pingpong --only=latency --json
	assert_status 0
	assert_json '[has("latency", "bandwidth", "pool")]' '[true,false,false]'
}

# One node needs no backend for PMIx, so the line is the benchmark's own.
@test "after a fallback, the backend that was really used is named" {
	DCONN_BACKEND=ucx,tcp UCX_TLS=none bench 1 2 pingpong --only=latency --json
	assert_status 0
	assert_says 'measuring tcp, because .*ucx'
	assert_json .backends '["tcp"]'
}

@test "with no backend left, the relay is measured" {
	mkdir empty
	DCONN_BACKEND_DIR=$PWD/empty bench 1 3 barrier --json
	assert_status 0
	assert_json .backends '["relay"]'
}

@test "with fallback off, a backend that fails ends the job with one line" {
	DCONN_BACKEND=ucx DCONN_FALLBACK=no UCX_TLS=none bench 1 4 barrier
	assert_status 1
	assert_ended_by 'no usable backend \(ucx'
	assert_lines 0 .
	for _ in {1..10}; do # ranks that wait in a fence must not outlive their agent
		DCONN_BACKEND=ucx DCONN_FALLBACK=no UCX_TLS=none bench 1 3 failover
		assert_status 1
		assert_ended_by 'no usable backend \(ucx'
	done
	eventually has_no_candidates
}

benches() { pgrep --exact dconn-bench; }
thread_names() { for pid in $(benches); do ps -L -o comm= "$pid"; done; }
is_measuring() { has_lines "$1" dconn-progress <(thread_names); }

@test "a rank that is killed ends the benchmark" {
	start dconn run -N 3 dconn bench barrier --time=60000
	eventually is_measuring 3
	kill -KILL "$(benches | tail -n 1)"
	finish
	assert_status 137
	assert_ended_by 'rank [0-2] .* was killed by signal 9'
	assert_lines 0 .
}

# Blanks the first entry in what one rank's candidate has recorded. True once the job has ended.
spoil_ledger() {
	local rank
	rank=$(benches | tail -n 1)
	"${AS_USER[@]}" find "/proc/$rank/fd" -lname '/memfd:ledger*' \
		-exec dd if=/dev/zero of={} bs=8 count=1 conv=notrunc,nocreat status=none ';' || true
	grep -q 'ending step' err
}

@test "failover fails if an entry differs between candidates" {
	start dconn run -N 3 dconn bench failover --only=stop --time=60000
	eventually spoil_ledger
	finish
	assert_status 1
	assert_ended_by 'entry 0 of the log differs between ranks'
	assert_lines 0 .
	eventually has_no_candidates
}

@test "under dconn run, it listens on loopback alone" {
	start dconn run -N 2 dconn bench pingpong --time=60000
	eventually is_measuring 2
	ss -Hltnp | grep dconn-bench >ports
	assert_lines 3 ' 127\.0\.0\.1:[0-9]+ ' ports
	assert_lines 3 . ports
}

@test "results that cannot be written are an error" {
	launch dconn run -N 2 sh -c 'exec dconn bench barrier --time=1 >/dev/full'
	assert_status 1
	assert_says 'cannot write the results: No space'
}

# refuses REGEX COMMAND...
refuses() {
	launch "${@:2}"
	assert_status 2
	assert_says "$1"
	assert_lines 0 .
}

@test "too few ranks, or no launcher, gets one line" {
	refuses 'needs at least 2 ranks' dconn run dconn bench pingpong
	refuses 'failover needs at least 3 ranks, and this job has 2' dconn run -N 2 dconn bench failover
	refuses 'needs a launcher.*dconn run' dconn bench barrier
}

@test "bad arguments get one line for the whole job" {
	local job=(dconn run -N 2 -n 4 dconn bench)
	refuses 'no benchmark is named.*pingpong, barrier' "${job[@]}"
	refuses 'no benchmark "tennis".*pingpong, barrier' "${job[@]}" tennis
	refuses '"barrier" is too much' "${job[@]}" pingpong barrier
	refuses 'no option --frobnicate.*--json' "${job[@]}" pingpong --frobnicate
	refuses 'no option -xy' "${job[@]}" pingpong -xy
	refuses '--time needs a value' "${job[@]}" pingpong --time
	refuses 'no section "pool".*barriers' "${job[@]}" barrier --only=pool
	for time in 0 -1 soon '' 60001; do
		refuses '--time takes milliseconds' "${job[@]}" pingpong --time="$time"
	done
}

@test "--help lists the benchmarks, with no launcher" {
	launch dconn bench --help
	assert_status 0
	assert_lines 3 '^  (pingpong|barrier|failover) '
}
