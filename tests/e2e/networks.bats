# Nodes with two networks. srun is reached by eth0, 198.18.0.0/16, and NodeAddr is on fast0,
# 198.19.0.0/16. Each node also has, ahead of fast0, an interface that leads nowhere.
# lab: -N 3
# idle
# shellcheck disable=SC2030,SC2031 # each test has its own variables

load cluster
load listeners

# set_node_address NODE ADDRESS: a node learns it from the controller, or in early releases by its name.
set_node_address() {
	sed "s/^[0-9.]* $1\$/$2 $1/" /etc/hosts >"$LAB/work/hosts.$1"
	scontrol update nodename="$1" nodeaddr="$2"
}

# The controller has no cable to the second network, and reaches NodeAddr through eth0.
add_network() {
	local node=n$1 host=$(($1 + 1))
	ip link add "fast$1" master br1 up type veth peer name far"$1"
	ip link set "far$1" netns "$(<"$LAB/pid/$node")"
	on "$node" ip -batch - <<-END
		link add void0 up type veth peer name void1
		link set void1 up
		addr add 203.0.113.$host/24 dev void0
		link set far$1 name fast0 up
		addr add 198.19.0.$host/16 dev fast0
	END
	ip route add "198.19.0.$host" via "198.18.0.$host"
	set_node_address "$node" "198.19.0.$host"
	on "$node" mount --bind "$LAB/work/hosts.$node" /etc/hosts
}

is_running() { [[ $(on "$1" ip -brief link show fast0) == *' UP '* ]]; }

setup_file() {
	ip link add br1 up type bridge
	for number in 1 2 3; do add_network $number; done
	for node in n1 n2 n3; do eventually is_running $node; done
}

# links_use PREFIX [OPTION]...: a step runs, and every link of n1's agent to another agent is there.
links_use() {
	rm -f go
	start_step -N3 "${@:2}" ending-probe hold
	await_running
	on n1 ss -Htnp | awk '/dconn-agent/ && $5 !~ /127\.0\.0\.1|198\.18\.0\.1[]:]/ { print $5 }' | tee peers
	touch go
	finish
	assert_passed hold 3
	assert_lines 2 . peers
	assert_lines 2 "$1" peers
}

@test "tcp uses NodeAddr, though srun is reached by another network" {
	DCONN_FALLBACK=no links_use '198\.19\.0\.[34]'
	assert_silent
}

@test "if NodeAddr does not connect the nodes, the network that faces srun does, in time" {
	for verdict in drop 'reject with tcp reset'; do
		firewall "iifname fast0 $verdict" n1 n2 n3
		DCONN_FALLBACK=no DCONN_CONNECT_TIMEOUT=3 links_use '198\.18\.0\.[34]'
		assert_silent
		lift_firewall
	done
}

@test "DCONN_INTERFACE picks the network, by name or by subnet" {
	export DCONN_FALLBACK=no
	DCONN_INTERFACE=$' ib0, ETH0\r' links_use '198\.18\.0\.[34]'
	DCONN_INTERFACE=198.18.0.0/16 links_use '198\.18\.0\.[34]'
	DCONN_INTERFACE=^eth0 links_use '198\.19\.0\.[34]'
	assert_silent
}

@test "each backend then listens there alone" {
	for backend in tcp ucx ofi; do
		watch_listeners n1
		DCONN_BACKEND=$backend DCONN_FALLBACK=no DCONN_INTERFACE=fast0 step -N2 -w n1,n2 pmix-probe modex
		assert_passed modex 2
		eventually nothing_is_left
		assert_equal "$(exposed_addresses n1 | sort -u)" 198.19.0.2
	done
}

@test "a network that is named and does not connect gets a warning, not another network" {
	firewall 'iifname fast0 reject with tcp reset' n1 n2
	DCONN_INTERFACE=fast0 step -N2 -w n1,n2 pmix-probe modex
	assert_passed modex 2
	assert_says 'cannot connect \(tcp 198\.19\.0\.[23]:.*relaying through srun'
}

@test "an interface that a node lacks costs a warning, or with no fallback the step" {
	local cause='n[123] has no such interface \("ib0", of DCONN_INTERFACE.*eth0 198\.18\.0\.[234]'
	DCONN_INTERFACE=ib0 links_use '198\.19\.0\.[34]'
	assert_says "$cause.*; using any that connects"
	DCONN_INTERFACE=ib0 DCONN_FALLBACK=no step -N2 ending-probe wait-in-fence
	assert_status 1
	assert_ended_by "$cause"
	DCONN_INTERFACE=ib0 DCONN_FALLBACK=no step -N2 true
	assert_status 0
	assert_silent
}

@test "dconn check and dconn bench obey DCONN_INTERFACE" {
	DCONN_BACKEND_DIR=$(only_tcp)
	export DCONN_BACKEND_DIR DCONN_FALLBACK=no
	firewall 'iifname fast0 reject with tcp reset' n1 n2
	DCONN_INTERFACE=eth0 step -N2 -w n1,n2 dconn check
	assert_status 0
	assert_lines 1 '^ok +tcp: 1 of 1 pairs connect'
	# The agents keep to eth0, since only the tasks get the variable.
	step -N2 -w n1,n2 env DCONN_INTERFACE=fast0 dconn check
	assert_lines 1 '^WARNING +tcp: n1 and n2 cannot connect \(tcp 198\.19\.0\.[23]:'
	step -N2 -w n1,n2 env DCONN_INTERFACE=fast0 dconn bench pingpong --only=latency --time=5
	assert_ended_by 'cannot reach rank [01] \(tcp 198\.19\.0\.[23]:'
	step -N2 -w n1,n2 env DCONN_INTERFACE=ib0 dconn bench pingpong
	assert_ended_by 'n[12] has no such interface'
	step -N1 env DCONN_INTERFACE=ib0 dconn check
	assert_status 1
	assert_lines 1 '^FAULT +interface: "ib0", .* matches none of: .*fast0 198\.19\.0\.'
}

# n1 and n2 cannot connect at all, so the message names the address that was tried first.
@test "dconn check and dconn bench prefer NodeAddr, as the agents do" {
	for node in n1 n2; do on $node ip link set void0 down; done # or its failure would take 3 s
	firewall 'reject with tcp reset' n1 n2
	DCONN_BACKEND_DIR=$(only_tcp) step -N2 -w n1,n2 dconn check
	assert_lines 1 '^WARNING +tcp: n1 and n2 cannot connect \(tcp 198\.19\.0\.[23]:'
	DCONN_INTERFACE=eth0 step -N2 -w n1,n2 printenv SLURM_PMIX_NODE_ADDRESS
	assert_lines 2 '^198\.18\.0\.[23]$'
}

# Last, since it changes NodeAddr. The controller translates it, so no node has that address.
@test "a NodeAddr that is not the node's own is ignored" {
	nft -f - <<-END
		table ip translation {
			chain output {
				type nat hook output priority -100
				dnat to ip daddr map { 192.0.2.2 : 198.18.0.2, 192.0.2.3 : 198.18.0.3 }
			}
		}
	END
	ip route add 192.0.2.0/24 dev br0
	for number in 1 2; do
		set_node_address n$number 192.0.2.$((number + 1))
		on n$number ip link delete void0 # or its failure would take 3 s
	done
	firewall 'reject with tcp reset' n1 n2
	DCONN_FALLBACK=no step -N2 -w n1,n2 ending-probe wait-in-fence
	assert_ended_by 'cannot be reached from n[12] \(tcp 198\.18\.0\.[23]:'
}
