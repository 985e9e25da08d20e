# The plugin and the Slurm that it was built for, on clusters that each test makes.
# heavy
# plugin
# shellcheck disable=SC2016 # the cluster's shell expands these

load helpers

setup() { enter_test_folder; }
teardown() { leave_test_folder; }

# compile_plugin CONFIG_H FOLDER: its code, with that as Slurm's config.h.
compile_plugin() {
	local source version
	version=$(slurmd -V | awk -F'[ .]' '{ print $2 * 65536 + $3 * 256 + $4 }')
	mkdir "$2"
	cp "$1" "$2/config.h"
	for source in client stepd spawn_step conf node_address logging compat/srun_{options,output}; do
		cc -S -o "$2/${source#*/}.s" -O1 -w -D_GNU_SOURCE -DDCONN_SLURM_VERSION="$version" -I"$2" \
			-I"$E2E_SOURCE"/{include,src,plugins/slurm/headers} -I"$E2E_SLURM_SOURCE" \
			"$E2E_SOURCE/plugins/slurm/$source.c"
	done
	rm "$2/config.h"
}

# An offset or a size that depended on one would change the code.
@test "no option of Slurm's build changes a struct that the plugin reads" {
	sed -n 's/^#undef \(HAVE_[A-Z0-9_]*\|WITH_[A-Z0-9_]*\|MULTIPLE_SLURMD\|MEMORY_LEAK_DEBUG\)$/#define \1 1/p' \
		"$E2E_SLURM_SOURCE/config.h.in" | grep -v 'SYSCTL\|_H 1' >all.h
	(($(wc -l <all.h) > 50))
	compile_plugin /dev/null none
	compile_plugin all.h all
	diff -r none all
}

@test "configure refuses the source of another release, and says how to get the right one" {
	mkdir -p other/src/slurmd/slurmstepd
	touch other/src/slurmd/slurmstepd/slurmstepd_job.h
	sed 's/^\( *Micro:\).*/\1 99/' "$E2E_SLURM_SOURCE/META" >other/META
	status=0
	"$E2E_SOURCE/configure" --with-slurm-source="$PWD/other" >out 2>err || status=$?
	assert_failed
	assert_lines 1 "source is of Slurm [0-9.]+\.99, but $(slurmd -V | cut -d' ' -f2) is installed" err
	assert_lines 1 'contrib/slurm-source DIR' err
}

@test "a stale plugin harms only the steps that ask for it, and dconn check finds it" {
	mkdir stale
	cp "$E2E_PLUGIN_DIR/mpi_pmix_dconn.so" stale
	# Its read-only data lies in the file at its address.
	offset=0x$(nm --dynamic stale/*.so | awk '$3 ~ /^plugin_version/ { print $1 }')
	printf '\x63' | dd of=stale/mpi_pmix_dconn.so bs=1 seek=$((offset)) conv=notrunc status=none
	"$E2E_SOURCE/contrib/slurm-lab" -N 2 -p "$PWD/stale" -m DconnReport=yes sh -c '
		timeout 20 srun --mpi=pmix_dconn -N2 true || echo "ours: $?"
		srun --mpi=pmix -N2 pmix-probe modex
		sinfo --noheader --format="%D up, %E"
		$LAB/on n1 env DCONN_BACKEND_DIR=/nowhere dconn check || echo "check: $?"' >out 2>err 3>&-
	assert_lines 1 '^ours: 1$'
	grep -q 'Incompatible Slurm plugin' err
	assert_lines 1 '^ok modex, 2 ranks'
	assert_lines 1 '^2 up, none'
	assert_lines 1 '^FAULT +plugin: .*Build dconn again'
	assert_lines 1 '^check: 1$'
}

@test "a slurmd that started before the plugin was installed is told to restart" {
	mkdir late
	"$E2E_SOURCE/contrib/slurm-lab" -N 1 -p "$PWD/late" sh -c 'cp "$1/mpi_pmix_dconn.so" "$2"
		! $LAB/on n1 env DCONN_BACKEND_DIR=/nowhere dconn check' - "$E2E_PLUGIN_DIR" "$PWD/late" >out 2>err 3>&-
	assert_lines 1 '^FAULT +slurmd: it has not loaded the plugin. Restart it'
}
