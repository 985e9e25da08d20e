# dconn summary, on the sample of the records' version 1 and on logs as sites have them.

load jobs

SAMPLE=$BATS_TEST_DIRNAME/../step/records-v1.jsonl

# record NODES STARTUP_MS SLOWEST
record() {
	printf 'dconn: record: {"version":1,"nodes":%s,"startup_ms":%s,"slowest_node":"%s","lag_ms":5,"ending":"completed"}\n' "$@"
}

@test "the sample of version 1 is summed up" {
	INPUT=$SAMPLE launch dconn summary
	assert_status 0
	assert_silent
	diff -u - out <<-END
		4 steps

		Start-up in ms, by nodes    steps        p50        p90        p99        max
		  1                             1       52.0       52.0       52.0       52.0
		  3-4                           1     1043.2     1043.2     1043.2     1043.2
		  not finished                  1
		  not measured                  1  Do all nodes have DconnRecord=yes?

		Most often slowest          steps      share  median lag in ms
		  n2                            2     100.0%             998.7

		Most often falling back     steps      share  fallbacks
		  n2                            1      25.0%          2
		  n0                            1      25.0%          1

		Endings                     steps      share
		  completed                     2      50.0%
		  cancelled                     1      25.0%
		  launcher_lost                 1      25.0%
	END
}

@test "percentiles and the order of nodes hold over several files and standard input" {
	for i in {100..1}; do record $((5 + i % 4)) "$i" "n$((i % 3 ? i : 7))" >>"log$((i % 3))"; done
	INPUT=log1 launch dconn summary log0 - log2
	assert_status 0
	assert_lines 1 '^  5-8 +100 +50.0 +90.0 +99.0 +100.0$'
	assert_equal "$(grep -A2 '^Most often slowest' out | tail -n2 | xargs)" 'n7 34 34.0% 5.0 n1 1 1.0% 5.0'
	assert_lines 10 '^  n[0-9]+ '
	assert_lines 1 '^Most often falling back: none$'
}

@test "prefixes, other lines, CRLF, NULs and cut lines do no harm" {
	good=$(record 2 10 n1)
	{
		printf '%s\n' '[2027-01-02T10:50:01.120] slurmd version 22.05.8 started' '{"other":"program"}' \
			"[2027-01-02T10:50:01.120] [17.0] $good" "Jan  2 10:50:01 n1 slurmstepd[42]: $good" \
			"dconn: n1.log:[17.0] $good" "[17.0] ${good:0:60}" "[17.0] ${good:0:60}[18.0] $good" \
			"[17.0] dconn: warning: n1: $(record 2 10 forged)" \
			"${good/\"nodes\":2/\"nodes\":-2}" "${good/\"version\":1/\"version\":2}" \
			"${good/\"nodes\"/\"added\":[1],\"nodes\"}"
		printf '%s\r\n\xff\xfe\n%99999s\n' "$good" long
		head -c 99999 /dev/zero
		printf '%s\n%s' "$good" "$good"
	} >log
	launch dconn summary log
	assert_status 0
	assert_lines 1 '^8 steps$'
	assert_lines 1 '^  n1 +8 +100.0%'
	assert_lines 1 '^dconn: records skipped as cut or damaged: 3$' err
	assert_lines 1 '^dconn: records skipped as of a later version: 1;' err
}

@test "a slowest node with no lag is not counted as one with a lag of 0" {
	record 2 10 n1 | sed 's/"lag_ms":5/"lag_ms":null/' >log
	launch dconn summary log
	assert_lines 1 '^Most often slowest: none$'
}

@test "a name in a log cannot drive the terminal" {
	record 2 10 'n1\u001b[2J\nforged' >log
	launch dconn summary log
	assert_lines 1 '^  n1 \[2J forged '
}

@test "a file that cannot be read gets a line and a status, and the others still count" {
	record 2 10 n1 >log
	gzip -k log
	for bad in missing . log.gz; do
		launch dconn summary $bad log
		assert_status 1
		assert_says "(cannot read $bad: [A-Z]|log.gz is compressed)"
		assert_lines 1 '^1 step$'
	done
	launch dconn summary --no-such-option
	assert_status 2
}

@test "a log with no record says how to get some" {
	launch dconn summary
	assert_status 0
	assert_says DconnRecord=yes
	assert_equal "$(<out)" '0 steps'
}
