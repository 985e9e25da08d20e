# DconnRecord: one line for each step in the first node's log, however the step ends.
# lab: -N 4 -m DconnRecord=yes -s Prolog=/run/lab/work/prolog -s KillWait=2
# shellcheck disable=SC2016 # the tasks, the prolog and jq expand their own variables

load cluster

set_prolog() {
	printf '#!/bin/sh\n%s\n' "$1" >"$LAB/work/prolog"
	chmod 755 "$LAB/work/prolog"
}

setup() {
	enter_test_folder
	set_prolog true
	truncate --size=0 "$LAB"/log/n?.log
}

records() { sed -n 's/.*dconn: record: //p' "$LAB"/log/n?.log; }

# assert_record FILTER [NODE]: once all has ended there is one record, on that node, and it passes.
assert_record() {
	eventually nothing_is_left
	records
	assert_equal "$(records | wc -l)" 1
	assert_lines 1 'dconn: record: ' "$LAB/log/${2:-n1}.log"
	records | jq -e "$1"
	truncate --size=0 "$LAB"/log/n?.log
}

@test "a step has a record on its first node, whatever the job sets" {
	DCONN_LOG=error step -w n2,n3,n4 -n5 pmix-probe modex
	assert_passed modex 5
	assert_silent
	assert_record '.version == 1 and .uid == 65534 and .nodes == 3 and .ranks == 5 and
		(.clients | length == 1 and (.[0] | test("^PMIx [4-9]\\.[0-9]+\\.[0-9]+$"))) and
		.backends.tcp >= 2 and .fallbacks == {} and .startup_ms > .stages_ms.launch and
		(.stages_ms | length == 9) and .ending == "completed" and .status == 0' n2
}

@test "a step of PMI has one, and a step that uses neither has none" {
	step -N2 true
	step -N1 -n2 bash -c 'for request in "init pmi_version=1 pmi_subversion=1" finalize; do
		echo "cmd=$request" >&"$PMI_FD"; read -ru "$PMI_FD"; done'
	assert_record '.clients == ["PMI 1"] and .startup_ms > 0 and .ending == "completed"'
}

@test "each ending has its name" {
	step -N2 script-probe 'init fence finalize' 'init fence finalize exit=3'
	assert_record '.ending == "failed" and .status == 3'
	step -N2 script-probe 'init fence' 'init abort=7'
	assert_record '.ending == "aborted" and .status == 7'
	step -N2 script-probe 'init fence fence' 'init fence kill'
	assert_record '.ending == "rank_lost" and .status == 137'
	step -N2 --no-kill script-probe 'init fence fence finalize' 'init fence kill'
	assert_record '.ending == "survived"'
	DCONN_FALLBACK=no DCONN_BACKEND=verbs step -N2 script-probe 'init fence'
	assert_record '.ending == "fault" and .startup_ms == null'
}

@test "the record waits for the other nodes when the first has long finished" {
	start_step -N2 sh -c '[ "$SLURM_PROCID" != 0 ] || exec echo running
		await_file go; script-probe "init finalize exit=3"'
	await_running
	eventually has_agents 1
	hold_for 4
	assert_equal "$(records)" ''
	touch go
	finish
	assert_record '.ending == "failed" and .status == 3 and .slowest_node == "n2"'
}

@test "a step that is cancelled while a rank is late has a record, a report and a trace" {
	DCONN_REPORT=yes DCONN_TRACE=trace.json start_step -N3 script-probe \
		'init say=running fence' 'say=running await=go' 'init say=running fence'
	eventually has_lines 3 '^running$'
	hold_for 1
	scancel "$(step_id)"
	finish
	assert_says 'slowest node n2$'
	assert_lines 1 '^dconn:   start-up did not finish; .*ending: cancelled$' err
	jq -e 'any(.traceEvents[]; .name == "ranks until PMIx_Init" and .args.unfinished)' trace.json
	assert_record '.ending == "cancelled" and .startup_ms == null and .slowest_node == "n2"'
}

@test "so has one that is cancelled while a node is still in its prolog" {
	set_prolog "[ \$SLURMD_NODENAME != n3 ] || $(command -v await_file) $PWD/go"
	DCONN_REPORT=yes DCONN_TRACE=trace.json start_step -N3 script-probe 'init say=running fence'
	eventually has_lines 2 '^running$'
	hold_for 1
	scancel "$(step_id)"
	hold_for 1
	touch go
	finish
	assert_lines 1 '^dconn: step .*slowest node n3$' err
	jq -e 'any(.traceEvents[]; .args.unfinished)' trace.json
	assert_record '.startup_ms == null and .slowest_node == "n3"'
}

@test "a step whose srun is killed has a record with its start-up" {
	start_step -N2 ending-probe forever
	await_running
	hold_for 1
	kill -KILL "$(launcher_pid)"
	finish
	assert_record '.ending == "launcher_lost" and .startup_ms > 0 and .backends.tcp == 1'
}

@test "the summary names the node that is slow, and the one that falls back" {
	allocate -N4
	on n4 mount --bind /dev/null "$(backend_dir)/tcp.so"
	step -N4 pmix-probe modex
	on n4 umount "$(backend_dir)/tcp.so"
	for _ in {1..8}; do
		step -N4 sh -c '[ "$SLURMD_NODENAME" != n3 ] || hold_for 0.5; exec pmix-probe modex'
	done
	has_records() { (($(records | wc -l) == 9)); }
	eventually has_records
	dconn summary "$LAB"/log/* >out
	assert_lines 1 '^9 steps$'
	assert_lines 1 '^  3-4 +9 '
	assert_lines 1 '^  completed +9 '
	assert_equal "$(awk '/^Most often/ { getline; print $1 }' out | xargs)" 'n3 n4'
}

@test "a step whose srun is killed while a rank is late names no other node as the slowest" {
	start_step -N2 script-probe 'init say=running fence' 'await=go init say=running await=end'
	eventually has_lines 1 '^running$'
	hold_for 1
	touch go
	eventually has_lines 2 '^running$'
	hold_for 1
	kill -KILL "$(launcher_pid)"
	finish
	assert_record '.slowest_node == null and .lag_ms == null'
}

# It comes last, since it leaves n3 with no records.
@test "a node that keeps no records is neither blamed nor waited for" {
	sed -i s/DconnRecord=yes/DconnRecord=no/ "$LAB/etc/mpi.conf"
	on n3 "$BATS_TEST_DIRNAME/lab-systemctl" restart slurmd 3>&-
	allocate -N4
	local unmeasured='.startup_ms == null and .stages_ms == {} and .slowest_node == null and .lag_ms == null'
	step -N2 -w n1,n3 pmix-probe modex
	assert_record "$unmeasured"' and .ending == "completed"'
	step -N2 -w n1,n3 script-probe 'init fence fence' 'init fence abort=7'
	assert_record "$unmeasured"' and .ending == "aborted"'
	# srun would wait 2 s for a first node to take the record.
	is_quick() {
		local began
		began=$(now_ms)
		step -N2 -w n3,n4 pmix-probe modex
		(($(now_ms) - began < 2000))
	}
	eventually is_quick
	assert_passed modex 2
}
