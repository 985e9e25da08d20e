# Running dconn status, and assertions on its answer. The tests of tests/jobs load this too.
# shellcheck shell=bash

# ask ARGUMENT...: as the job's user, into the file "answer". It sets asked to the exit status.
# ASKER, if it is set, has other words to run the command with.
ask() {
	local began asker
	read -ra asker <<<"${ASKER-${AS_USER[*]}}"
	began=$(now_ms)
	asked=0
	"${asker[@]}" dconn status "$@" >answer 2>&1 || asked=$?
	cat answer
	(($(now_ms) - began < 5000)) || fail 'dconn status took more than 5 s'
}

# answer_has REGEX: its lines are joined first, since long ones wrap.
answer_has() { tr -s ' \n' ' ' <answer | grep -qE -- "$1"; }
assert_answer() { answer_has "$1" || fail "the answer lacks: $1"; }

says() { ask "${@:2}" >/dev/null && answer_has "$1"; }

# await_answer REGEX ARGUMENT...: asks until the step has come that far. The answer must fit a screen.
await_answer() {
	eventually says "$@" || true
	cat answer
	assert_answer "$1"
	assert_equal "$asked" 0
	(($(wc -l <answer) < 24 && $(wc -L <answer) <= 80)) || fail 'it does not fit on one screen'
}

# assert_refusal REGEX: the answer is that one line.
assert_refusal() {
	assert_equal "$asked" 1
	assert_lines 1 '' answer
	assert_lines 1 "^dconn: $1" answer
}
