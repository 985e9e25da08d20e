# What ranks register for clean-up, and what a killed dconn run leaves: nothing.

load jobs

# make_files PATH...: below "files". One that ends with a slash is a directory.
make_files() {
	# shellcheck disable=SC2016 # that shell expands them
	"${AS_USER[@]}" sh -c 'for path; do mkdir -p "files/$(dirname "$path.")" && touch "files/$path"; done' - "$@"
}

left() { find files -mindepth 1 -printf '%P\n' | LC_ALL=C sort | xargs; }
has_left() { [[ $(left) == "$1" ]]; }

registers() {
	launch dconn run -N 1 -n 1 cleanup-probe register "$@"
	assert_passed register 1
}

@test "a list of files goes, also when the request asks for a signal too" {
	make_files a b c d
	registers self "file=$PWD/files/a,files/b"
	assert_equal "$(left)" 'c d'
	registers step file=files/c resume
	assert_equal "$(left)" d
}

@test "a directory is emptied as its options say, and no link is followed" {
	make_files flat/{a,sub/b} top/{a,sub/b} some/{a,keep,sub/keep,sub/this,sub/b} bare/{a,sub/deep/} other/a
	"${AS_USER[@]}" ln -s ../other files/top/link
	registers self dir=files/flat
	registers step dir=files/top/ recursive leave-top
	registers self dir=files/some recursive "ignore=keep,$PWD/files/some/sub/this"
	registers self dir=files/bare recursive empty
	assert_equal "$(left)" "$(echo bare{,/a} flat{,/sub,/sub/b} other{,/a} \
		some{,/keep,/sub,/sub/keep,/sub/this} top)"
}

@test "a registration that cannot be kept is refused" {
	make_files a
	launch dconn run -N 1 -n 1 cleanup-probe conflict self file=files/a ignore=files/a
	assert_passed conflict 1
	assert_equal "$(left)" a
	launch dconn run -N 2 -n 2 cleanup-probe remote 0 file=files/a
	assert_passed remote 2
}

@test "a killed agent's files go, but not one that was made again after its removal" {
	make_files again step dir/sub/a dir/keep
	start dconn run -N 1 -n 1 sh -c 'cleanup-probe register self file=files/again &&
		cleanup-probe register step file=files/step && test ! -e files/again && touch files/again &&
		exec cleanup-probe hold self dir=files/dir recursive ignore=keep'
	await_running
	kill -KILL "$(agents)"
	finish
	assert_equal "$(left)" 'again dir dir/keep'
}

@test "a dconn run that gets SIGKILL leaves no file, no directory and no process" {
	make_files a
	start dconn run -N 2 -n 2 sh -c 'sleep 60 & exec cleanup-probe hold self file=files/a'
	await_running
	kill -KILL "$(launcher_pid)"
	finish
	eventually nothing_is_left
	assert_equal "$(left)" ''
}
