# The node's topology with MPI libraries, network cards and containers. tests/jobs has the rest.
# shellcheck disable=SC2016 # the tasks expand their own variables

load helpers

setup() { enter_test_folder; }
teardown() { leave_test_folder; }

# The agent takes its topology from these variables, and the ranks do not have them.
UNTOLD=(env -u HWLOC_SYNTHETIC -u HWLOC_XMLFILE -u HWLOC_THISSYSTEM)
LARGE='package:2 numa:4 l3:4 l2:4 core:1 pu:2'

# Two packages of two CPUs, with a network card at each.
write_two_cards() {
	lstopo-no-graphics --input 'package:2 core:2 pu:1' --of xml | awk '
		{ print }
		/type="Package"/ {
			printf "<object type=\"PCIDev\" pci_busid=\"0000:0%d:00.0\" ", n
			print "pci_type=\"0207 [15b3:101b] [15b3:0007] 00\" pci_link_speed=\"1\">"
			printf "<object type=\"OSDev\" name=\"mlx5_%d\" osdev_type=\"3\"/></object>\n", n++
		}' >cards.xml
}

@test "a node's only rank is given none, and finds its own" {
	launch dconn run -N 2 layout-probe self topology
	assert_lines 2 'FAIL.*topology'
	launch dconn run -N 2 mpi-probe hello
	assert_passed hello 2
}

@test "each network card is near its own CPUs" {
	write_two_cards
	HWLOC_XMLFILE=$PWD/cards.xml launch dconn run -n 2 "${UNTOLD[@]}" topology-probe given
	assert_lines 2 '^rank [01]: 4 CPUs in 2 packages, mlx5_0 near 0-1, mlx5_1 near 2-3$'
}

@test "a container that cannot see the file gets the topology too, and Open MPI starts there" {
	# shellcheck disable=SC2034 # the job is root's, since a chroot allows no user namespace
	local AS_USER=()
	hidden=(unshare --mount sh -c 'mount -t tmpfs none /tmp && exec "$@"' -)
	HWLOC_SYNTHETIC=$LARGE launch dconn run -n 2 "${UNTOLD[@]}" "${hidden[@]}" topology-probe given
	assert_lines 2 '^rank [01]: 256 CPUs in 2 packages$'
	assert_lines 2 '^from [01]: elsewhere$'
	OMPI_MCA_btl=self,tcp launch dconn run -n 2 "${hidden[@]}" mpi-probe hello
	assert_passed hello 2
	assert_equal "$(<err)" ''
}

# The agent would wait for ever to open the pipe.
@test "a step that never uses PMIx reads no topology" {
	mkfifo -m 666 never.xml
	HWLOC_XMLFILE=$PWD/never.xml launch dconn run -N 2 -n 4 "${UNTOLD[@]}" pmi2-timing-probe modex
	assert_passed modex 4
}
