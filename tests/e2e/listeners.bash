# Every TCP port that was opened on a node, however briefly: the kernel reports each socket as it ends.
# shellcheck shell=bash

# marker_is_reported NODE ADDRESS: a refused connect on loopback leaves a line in the report.
marker_is_reported() {
	on "$1" bash -c ": </dev/tcp/$2/1" 2>/dev/null || true
	grep -qF " $2:" "sockets.$1"
}

# watch_listeners NODE
watch_listeners() {
	"$LAB/on" "$1" timeout 120 stdbuf -oL ss -HEtn >"sockets.$1" 2>&1 3>&- &
	echo $! >"watcher.$1"
	eventually marker_is_reported "$1" 127.0.0.101
}

# closed_listeners NODE: ends the watch, and prints ADDRESS:PORT of each socket that had no peer.
closed_listeners() {
	eventually marker_is_reported "$1" 127.0.0.102
	kill "$(<"watcher.$1")"
	awk '$5 ~ /^(0\.0\.0\.0|\*|\[::\]):\*$/ && $4 !~ /:\*$/ { print $4 }' "sockets.$1"
}

# exposed_addresses NODE: the same without loopback, and without the ports.
exposed_addresses() { closed_listeners "$1" | grep -v '^127\.' | sed 's/:[0-9]*$//'; }
