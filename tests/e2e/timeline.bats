# Where start-up time went: DCONN_REPORT, DCONN_TRACE and contrib/benchmark.
# lab: -N 3
# shellcheck disable=SC2016 # the tasks and jq expand their own variables

load cluster

LATE_RANK=(sh -c '[ "$SLURM_PROCID" != 1 ] || hold_for 1; exec pmix-probe modex')
MS='[0-9]+\.[0-9]'

@test "the report and the trace name the node that the others waited for" {
	DCONN_REPORT=yes DCONN_TRACE='a b;%J.json' step -N3 "${LATE_RANK[@]}"
	assert_passed modex 3
	assert_says 'slowest node n2$'
	assert_lines 9 "^dconn:   [a-zA-Z_ ]+( +$MS){3}  n[1-3]\$" err
	assert_lines 1 "^dconn:   ranks until PMIx_Init +$MS( +[0-9]{4,}\..){2}  n2\$" err
	trace=('a b;'[0-9]*.0.json)
	jq -r '.traceEvents | group_by(.pid)[] | [
		(.[] | select(.name == "process_name").args.name),
		(.[] | select(.name == "waiting for the slowest rank").dur > 0),
		(map(select(.ph == "X" and .ts >= 0 and .dur >= 0)) | length)] | join(" ")' "${trace[0]}" >nodes
	assert_equal "$(xargs <nodes)" 'n1 true 8 n2 false 9 n3 true 9'
}

@test "a trace alone prints nothing, and yes picks a name for it" {
	DCONN_TRACE=' Yes' step -N2 --export=NONE "$(command -v pmix-probe)" modex
	assert_passed modex 2
	assert_silent
	jq -e 'any(.traceEvents[]; .name == "exchange")' dconn-*.json
}

@test "a trace that cannot be written stops the step before it starts" {
	for path in missing/trace.json /trace.json "$PWD"; do
		DCONN_TRACE=$path step -N2 echo started
		assert_failed
		assert_says "DCONN_TRACE=\"$path\" cannot be written: [A-Z]"
		assert_lines 0 started
	done
}

@test "a trace that finds the disk full costs a line, and not the job" {
	DCONN_TRACE=/dev/full step -N2 pmix-probe modex
	assert_passed modex 2
	assert_says 'was not written to /dev/full \(No space left'
}

@test "the benchmark gives a table, JSON and plots against nodes and payload" {
	salloc -Q -N3 "$E2E_SOURCE/contrib/benchmark" race --rounds 1 --bytes 16,32 \
		--launchers '^(dconn|pmi2)$' --measures '^(modex,|allgather)' >out 2>err 3>&-
	assert_lines 1 '^\| added to modex, 3 nodes +\| -?[0-9]'
	jq -e 'map(select(.check == "allgather").launchers[].median_ms > 0) == [true, true, true, true]' race/results.json
	grep -q '>pmi2<' race/nodes.svg race/payload.svg
}

@test "the benchmark leads with full nodes, each measure against its own rival" {
	salloc -Q --exclusive -N3 "$E2E_SOURCE/contrib/benchmark" race --rounds 1 --ranks 2 --floor \
		--launchers '^(dconn|stock hash|pmi2)$' --measures '1024|alltoall|PMI-2|barrier' >out 2>err 3>&-
	jq -r '.[] | "\(.name): \(.ratios | keys | join(", "))"' race/results.json | diff - <(
		cat <<-END
			modex 1024, 3 nodes of 2 ranks: floor, stock, task floor
			KiB a rank after modex 1024, 3 nodes of 2 ranks: floor, stock, task floor
			Open MPI alltoall, 2 nodes of 2 ranks: floor, stock
			PMI-2 modex, 3 nodes of 2 ranks: pmi2, task floor
			barrier, 3 nodes: floor, pmi2, stock
		END
	)
	jq -e '.[1].launchers.dconn.median_kib > 100' race/results.json
	assert_lines 4 '>[0-9.]+ of (stock|pmi2)<' race/full-nodes.svg
}

@test "the benchmark gives no more turns to a launcher that hit the time limit" {
	mkdir bin
	cat >bin/srun <<-END
		#!/bin/sh
		case "\$*" in *pmi2*barrier*) exec sleep 30 ;; esac
		exec $(command -v srun) "\$@"
	END
	chmod +x bin/srun
	PATH=$PWD/bin:$PATH salloc -Q -N2 "$E2E_SOURCE/contrib/benchmark" race --rounds 2 --limit 5 \
		--launchers '^(dconn|pmi2)$' --measures barrier >out 2>err 3>&-
	jq -e '.[0].launchers | .pmi2.failures == ["still running after 5 s"] and
		(.dconn.samples_ms | length) == 2' race/results.json
}
