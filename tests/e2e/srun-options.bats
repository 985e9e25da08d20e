# srun's options that change who starts a step, what its tasks run, or where.
# lab: -N 2

load cluster

# A bundle for a rootless crun. It has the host's programs, but neither its /tmp nor its spool.
make_bundle() {
	local dir mounts=
	mkdir -p bundle/rootfs/tmp
	for dir in /usr /bin /lib /lib64 /etc /sys "$(dirname "$(command -v pmix-probe)")"; do
		[[ ! -e $dir ]] || mounts+='{"destination": "'$dir'", "source": "'$dir'", "options": ["rbind"]},'
	done
	cat >bundle/config.json <<-END
		{
			"ociVersion": "1.0.2",
			"root": {"path": "rootfs"},
			"process": {"user": {"uid": 65534, "gid": 65534}, "cwd": "/", "env": [], "args": []},
			"mounts": [$mounts
				{"destination": "/proc", "source": "/proc", "options": ["rbind"]},
				{"destination": "/dev", "source": "/dev", "options": ["rbind"]}],
			"linux": {
				"namespaces": [{"type": "mount"}, {"type": "user"}],
				"uidMappings": [{"containerID": 65534, "hostID": 65534, "size": 1}],
				"gidMappings": [{"containerID": 65534, "hostID": 65534, "size": 1}]
			}
		}
	END
	chown -R nobody:nogroup bundle
}

# use_crun LINE...: more lines of oci.conf.
use_crun() {
	local crun="crun --root=$PWD/state --cgroup-manager=disabled" id=%n.%j.%s.%t
	printf '%s\n' "RunTimeRun=\"$crun run --bundle %b $id\"" "RunTimeQuery=\"$crun state $id\"" \
		"RunTimeKill=\"$crun kill $id\"" "RunTimeDelete=\"$crun delete --force $id\"" \
		"$@" >"$LAB/etc/oci.conf"
}

# shellcheck disable=SC2016 # the tasks expand their own variables
hello_with_dirs() {
	step -N2 -n4 "$@" sh -c 'test -d "$PMIX_SERVER_TMPDIR" && exec mpi-probe hello'
	assert_passed hello 4
	assert_silent
}

@test "ranks see the step's directories, also in the containers of --container" {
	hello_with_dirs
	slurm_since 23.02 || return 0 # before, no MPI plugin's variables reach a container
	for node in n1 n2; do on $node mount -t tmpfs none /sys/fs/cgroup; done # crun insists on one
	make_bundle
	use_crun
	step -N2 -n4 --container="$PWD/bundle" mpi-probe hello
	assert_passed hello 4
	slurm_since 25.05 || return 0 # before, a node's containers share no directory
	for line in '' MountSpoolDir=/tmp/step; do
		use_crun "$line"
		hello_with_dirs --container="$PWD/bundle"
	done
}

@test "a step that cannot have a head is refused before it starts" {
	allocate -N1
	DCONN_TRACE=/no/such/folder/trace step true
	assert_status 1
	assert_says 'cannot be written.*; ending step before it starts'
	slurm_since 26.05 || return 0
	step --async true
	assert_status 1
	assert_says 'srun --async is not supported.*; ending step before it starts'
	[[ -z $(step_id) ]]
}

@test "with --multi-prog, a node's command is that of its first rank" {
	printf '%s\n' '0-1 layout-probe self argv' '2-3 layout-probe self argv host' >programs
	step -N2 --ntasks-per-node=2 --multi-prog programs
	assert_status 0
	assert_lines 2 '^rank [01]: [^ ]*layout-probe self argv$'
	assert_lines 2 '^rank [23]: [^ ]*layout-probe self argv host n2$'
}
