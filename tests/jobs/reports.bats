# Where start-up time went: DCONN_REPORT, DCONN_TRACE, and the notice about late ranks.
# shellcheck disable=SC2016 # the ranks expand their own variables

load jobs

MS='[0-9]+\.[0-9]'

@test "the report names the node that the others waited for" {
	DCONN_REPORT=yes launch dconn run -N 3 sh -c '[ "$PMIX_RANK" != 1 ] || hold_for 1; exec pmix-probe modex'
	assert_passed modex 3
	assert_says '3 ranks on 3 nodes; connections: [0-9] over tcp; slowest node node1$'
	assert_lines 9 "^dconn:   [a-zA-Z_ ]+( +$MS){3}  node[0-2]\$" err
	assert_lines 1 "^dconn:   ranks until PMIx_Init +$MS( +[0-9]{4,}\..){2}  node1\$" err
	assert_lines 1 "^dconn:   start-up took $MS ms; clients: PMIx ${LIBPMIX_RELEASE%%[a-z]*}; ending: completed\$" err
}

@test "a step that is cancelled during start-up gives its report and its trace" {
	DCONN_REPORT=yes DCONN_TRACE=trace.json start dconn run -N 3 script-probe \
		'init say=running fence' 'say=running await=never' 'init say=running fence'
	eventually has_lines 3 '^running$'
	hold_for 1
	kill -TERM "$(launcher_pid)"
	finish
	assert_says 'slowest node node1$'
	assert_lines 1 "^dconn:   ranks until PMIx_Init +$MS( +>$MS){2}  node1\$" err
	assert_lines 1 '^dconn:   start-up did not finish; .*ending: cancelled$' err
	assert_equal "$(grep -o '"server start"' trace.json | wc -l)" 3
	assert_equal "$(grep -o '"unfinished"' trace.json | wc -l)" 3
}

@test "so does one that is aborted, or that no rank has connected to" {
	DCONN_REPORT=yes DCONN_TRACE=trace.json launch dconn run -n 2 script-probe 'init abort=7' await=never
	assert_status 7
	assert_lines 1 '^dconn:   start-up did not finish; .*ending: aborted$' err
	assert_lines 1 '"server start".*"ranks until PMIx_Init"[^}]*"unfinished"' trace.json

	DCONN_REPORT=yes DCONN_TRACE=trace.json start dconn run -N 2 script-probe 'say=running await=never' await=never
	await_running
	kill -TERM "$(launcher_pid)"
	finish
	assert_lines 1 '^dconn:   no rank called PMIx_Init; ending: cancelled$' err
	assert_lines 1 '"launch".*"unfinished"' trace.json
}

# The five steps run at once, as each takes 10 s.
@test "after 10 s a notice names the ranks that are waited for, also on one node" {
	cat >steps <<-'END'
		late='await=go init fence finalize' early='init fence finalize'
		dconn run -n 5 script-probe "$early" "$late" "$late" "$early" "$late" 2>one &
		dconn run -N 2 -n 4 script-probe "$early" "$late" "$late" "$early" 2>each &
		dconn run -n 2 script-probe 'init get=1 finalize' 'await=go init put finalize' 2>get &
		dconn run -n 2 bash -c '((PMI_RANK)) || await_file go
			for request in "init pmi_version=1 pmi_subversion=1" barrier_in finalize; do
				echo "cmd=$request" >&"$PMI_FD"; read -ru "$PMI_FD"
			done' 2>pmi &
		dconn run -n 2 script-probe 'init await=go finalize' await=go 2>nobody &
		wait
	END
	start bash steps
	hold_for 5
	for file in one each get pmi; do eventually test -s $file; done
	touch go
	finish
	assert_lines 1 'has waited 10 s for ranks 1-2,4 on node0 to call PMIx_Init; still waiting' one
	assert_lines 1 'for ranks 1-2 on node0, node1 to call PMIx_Init' each
	assert_lines 1 'for rank 1 on node0 to call PMIx_Init' get
	assert_lines 1 'for rank 0 on node0 to call PMI_Init' pmi
	assert_equal "$(cat one each get pmi nobody | wc -l)" 4
	assert_lines 9 '^fence (PMIX_)?SUCCESS$'
}

@test "a trace has each node's exchange, and prints nothing" {
	DCONN_TRACE=trace.json launch dconn run -N 3 pmix-probe modex
	assert_passed modex 3
	assert_silent
	assert_equal "$(grep -o '"node[0-9]*"' trace.json | sort -u | xargs)" 'node0 node1 node2'
	assert_equal "$(grep -o '"exchange"' trace.json | wc -l)" 3
}

@test "a trace that cannot be written stops the step before it starts" {
	DCONN_TRACE=missing/trace.json launch dconn run -N 2 echo started
	assert_failed
	assert_says 'DCONN_TRACE="missing/trace.json" cannot be written: No such file'
	assert_lines 0 started
}

@test "a trace that finds the disk full costs a line, and not the job" {
	DCONN_TRACE=/dev/full launch dconn run -N 2 pmix-probe modex
	assert_passed modex 2
	assert_says 'was not written to /dev/full \(No space left'
}
