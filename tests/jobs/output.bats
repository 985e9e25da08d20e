# The ranks' output under dconn run.
# shellcheck disable=SC2016 # the ranks expand their own variables

load jobs

# Prints 3 lines of that many bytes, each of its rank's digit alone.
LONG='for line in 1 2 3; do head -c "$0" /dev/zero | tr "\0" "$PMIX_RANK"; echo; done'

# assert_unmixed LINES BYTES
assert_unmixed() {
	assert_status 0
	assert_equal "$(tr -s 0-9 <out | grep -cx '[0-9]')" "$1"
	assert_equal "$(wc -c <out)" $(($1 * ($2 + 1)))
}

@test "lines that are written in pieces do not mix" {
	launch dconn run -n 4 sh -c 'r=$PMIX_RANK; printf $r; touch $r; await_file 0 1 2 3
		hold_for 0.2; printf $r; echo $r'
	assert_unmixed 4 3
}

@test "nor do long lines, with a slow reader" {
	launch bash -c 'dconn run -n 4 sh -c "$0" 3000000 | (hold_for 0.5; cat)' "$LONG"
	assert_unmixed 12 3000000
}

@test "nor do those of spawned steps" {
	echo "$LONG; script-probe 'init finalize'" | sed 's/"$0"/200000/' >child
	start dconn run family-probe spawns-and-stays 3 sh child
	eventually has_lines 9 '^[0-2]+$'
	assert_equal "$(tr -s 0-9 <out | grep -cx '[0-9]')" 9
}

@test "-l and --tag-output begin each line" {
	script='printf "a\n\nb"; echo c >&2'
	launch dconn run -l true : sh -c "$script"
	assert_equal "$(<out)|$(<err)" $'[1] a\n[1] \n[1] b|[1] c'
	launch sh -c 'dconn run --tag-output true : sh -c "$0" 2>&1 | sort' "$script"
	assert_equal "$(xargs <out)" '[1,1]<stderr>:c [1,1]<stdout>: [1,1]<stdout>:a [1,1]<stdout>:b'
}

@test "a last line with no end stays so, unless another follows it" {
	launch dconn run printf last
	cmp out <(printf last)
	launch dconn run -n 3 printf last
	cmp out <(printf 'last\nlast\nlast')
	launch dconn run script-probe 'init abort=3 await=never' : sh -c 'printf last >&2; exec sleep 600'
	assert_lines 1 '^dconn: .*ending step' err
}

@test "a prompt shows before its answer, and other lines wait for its end" {
	mkfifo input
	exec 8<>input
	INPUT=input start dconn run sh -c 'printf "name? "; read -r name; echo "$name"' \
		: sh -c 'await_file go; echo other; touch said'
	eventually has_lines 1 '^name\? $'
	touch go
	eventually test -e said
	echo me >&8
	finish
	assert_equal "$(<out)" $'name? me\nother'
}

@test "an unfinished line does not stop a rank that writes much" {
	start dconn run sh -c 'printf working; await_file said; echo " done"' \
		: sh -c 'await_file go; seq 500000; touch said'
	eventually has_lines 1 '^working$'
	touch go
	finish
	cmp out <(echo "working done" && seq 500000)
}

@test "binary input and output pass unchanged" {
	head -c 5000000 /dev/urandom >input
	INPUT=input launch dconn run -n 2 cat
	cmp input out
	launch dconn run -n 3 head -c 1000 /dev/zero
	cmp out <(head -c 3000 /dev/zero)
}

@test "output and errors keep their order in one file" {
	launch sh -c 'dconn run sh -c "for i in \$(seq 200); do echo o; echo e >&2; done" 2>&1'
	assert_equal "$(uniq out | wc -l)" 400
}

@test "ranks get SIGPIPE when the reader has gone" {
	launch env --default-signal=PIPE bash -c 'dconn run -n 3 yes | head -n 1; exit "${PIPESTATUS[0]}"'
	assert_status 141
	assert_equal "$(<out)" y
}

@test "output that cannot be written is a failure, but a closed stream is none" {
	launch sh -c 'dconn run -n 2 echo lost >/dev/full'
	assert_status 1
	assert_says 'output could not be written: No space'
	launch sh -c 'dconn run -n 2 pmix-probe modex <&- >&- 2>&-'
	assert_status 0
}

@test "a reader that has stopped holds up neither a time limit nor a signal" {
	mkfifo -m 666 stalled
	exec 8<>stalled
	start sh -c 'exec dconn run --timeout 1 -n 2 yes >stalled'
	eventually has_lines 1 'time limit' err
	finish
	assert_status 110
	start sh -c 'exec dconn run sh -c "echo more; touch ran" >stalled'
	eventually has_cleaned_up
	kill -TERM "$(launcher_pid)"
	finish
	assert_status 143
}

has_cleaned_up() { [[ -e ran && -z $(ls -A tmp) ]]; }

@test "a process that outlives the job does not hold up its end" {
	launch dconn run sh -c 'setsid sh -c "touch away; await_file go" & await_file away; echo over'
	touch go
	assert_status 0
	assert_equal "$(<out)" over
}

@test "on a terminal the ranks have one too, and an open line is broken in the end" {
	cat >job <<-'END'
		dconn run sh -c 'test -t 1 && test -t 2 && printf open; await_file over' \
			: sh -c 'await_file go; echo other; await_file over'
	END
	SHELL=/bin/sh start script -qec 'sh job' /dev/null
	eventually has_lines 1 '^open$'
	touch go
	eventually has_lines 1 '^other.$'
	touch over
	finish
	assert_status 0
	cmp out <(printf 'open\r\nother\r\n')
}
