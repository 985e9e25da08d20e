# Nodes whose NodeName, host name and address all differ, whose own names resolve to 127.0.1.1, and
# which have another interface with one address for all, as a container bridge gives them.
# lab: -N 3
# idle

load cluster

disguise() {
	local node=n$1 host=host$1.example
	sed "s/^[0-9.]* $node\$/127.0.1.1 $node $host/" /etc/hosts >"$LAB/work/hosts.$node"
	on "$node" mount --bind "$LAB/work/hosts.$node" /etc/hosts
	on "$node" hostname "$host"
	on "$node" ip -batch - <<-END
		link add bridge0 type bridge
		addr add 172.17.0.1/16 dev bridge0
		link set bridge0 up
	END
	scontrol update nodename="$node" nodehostname="$host" nodeaddr="198.18.0.$(($1 + 1))"
}

setup_file() { for number in 1 2 3; do disguise $number; done; }

@test "the nodes connect, and ranks know them by Slurm's names" {
	assert_equal "$(on n2 getent hosts n2 | cut -d' ' -f1)" 127.0.1.1
	DCONN_FALLBACK=no DCONN_REPORT=yes step -N3 pmix-probe dmodex
	assert_passed dmodex 3
	assert_says 'connections: 3 over tcp'
	step -N3 layout-probe all host
	printf 'rank %s\n' '0: n1' '1: n2' '2: n3' | assert_ranks
}
