# Steps that are cancelled while they start, run or end. E2E_SEED repeats the moments of a run.
# lab: -N 3
# heavy

load cluster

# cancel_one INDEX DELAY: half are cancelled through the controller, and half by a signal to srun.
cancel_one() {
	local name=victim$1 backends=(tcp ucx) checks=('ending-probe forever' 'pmix-probe modex') pid id
	# shellcheck disable=SC2086 # a probe and its check
	DCONN_BACKEND=${backends[$1 % 2]} timeout --foreground 60 "${AS_USER[@]}" "${SRUN[@]}" \
		--overlap --job-name="$name" -N3 -n4 ${checks[$1 % 5 / 4]} </dev/null >"$name" 2>&1 &
	pid=$!
	until id=$(squeue --noheader --steps --format='%j %i' | sed -n "s/^$name //p") && [[ $id ]]; do
		kill -0 $pid 2>/dev/null || break
	done
	hold_for "$2"
	# A cancel that overtakes the launch is lost, so it is repeated. Not with --signal=KILL, which
	# goes past the controller, and can hang a slurmstepd that is already ending (docs/reference/failure.md).
	while kill -0 $pid 2>/dev/null; do
		if (($1 % 4 < 2)); then scancel --quiet "$id" || true; else kill $pid || true; fi
		sleep 0.2
	done 2>/dev/null
	wait $pid || (($? != 124)) || did_not_end "$name"
}

did_not_end() {
	ps -eo pid,ppid,user,stat,wchan,args
	tail -n 20 "$1" "$LAB"/log/*
	fail "$1 did not end"
}

sockets_and_memory() {
	local node
	for node in n1 n2 n3; do
		on $node ss -Htuxa exclude time-wait | awk '{ print $1, $2, $5, $7 }' | sort
		on $node ipcs
		on $node ls -A /dev/shm
	done
}

nodes_are_as_before() { sockets_and_memory | cmp -s before -; }

@test "100 steps cancelled at random moments leave no process, socket or file" {
	RANDOM=${E2E_SEED:=$SRANDOM}
	echo "E2E_SEED=$E2E_SEED"
	sockets_and_memory >before
	allocate -N3 -n4
	for batch in {0..96..4}; do
		pids=()
		for index in 0 1 2 3; do
			printf -v delay '0.%03d' $((RANDOM % 600))
			cancel_one $((batch + index)) "$delay" 3>&- &
			pids+=($!)
		done
		for pid in "${pids[@]}"; do wait "$pid"; done
	done
	assert_nothing_left
	eventually nodes_are_as_before || sockets_and_memory | diff before -

	step -N3 -n4 pmix-probe modex
	assert_passed modex 4
}

@test "a running step that is killed past the controller leaves no process, socket or file" {
	sockets_and_memory >before
	for backend in tcp ucx; do
		DCONN_BACKEND=$backend start_step -N3 -n4 ending-probe forever
		await_running
		start_clock
		scancel --signal=KILL "$(step_id)" || true # 22.05 may report "No error" as one
		finish
		assert_status 137
		assert_within_5s
		assert_nothing_left
	done
	eventually nodes_are_as_before || sockets_and_memory | diff before -
}
