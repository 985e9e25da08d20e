# What someone who builds dconn, or builds on libdconn, sees.

load helpers

setup() { enter_test_folder; }
teardown() { leave_test_folder; }

configure() {
	status=0
	"$E2E_SOURCE/configure" "$@" >out 2>err || status=$?
}

# hide MODULE...: pkg-config finds all but these.
hide() {
	local directory module
	mkdir modules
	for directory in $(pkg-config --variable=pc_path pkg-config | tr : ' '); do
		[[ ! -d $directory ]] || find "$directory" -name '*.pc' -exec ln -sf -t modules {} +
	done
	for module; do rm "modules/$module.pc"; done
	export PKG_CONFIG_LIBDIR=$PWD/modules PKG_CONFIG_PATH=
}

@test "configure ends with a table, which gives the remedy for each part left out" {
	hide ucx cmocka
	configure
	assert_status 0
	tail -n 9 out >table
	assert_lines 1 'libdconn, agent, dconn run +yes \(PMIx [0-9.]+' table
	assert_lines 1 'tcp backend +yes' table
	assert_lines 1 'ucx backend +no .*libucx-dev' table
	assert_lines 1 'Slurm plugin +no .*--with-slurm-source' table
	assert_lines 1 'unit tests +no .*libcmocka-dev' table
	assert_lines 1 'tests of whole jobs +yes' table
}

@test "configure names every missing package in one run" {
	hide pmix libsodium ucx
	configure --with-ucx
	assert_failed
	for package in libpmix-dev libsodium-dev libucx-dev; do assert_lines 1 "install $package " err; done
	assert_lines 0 libevent-dev err
}

@test "configure refuses a folder that is not Slurm's source" {
	configure --with-slurm-source="$PWD"
	assert_failed
	assert_lines 1 "$PWD is not Slurm's source" err
}

@test "configure says when Slurm is newer than any tested" {
	mkdir -p slurm/src/slurmd/slurmstepd
	touch slurm/src/slurmd/slurmstepd/slurmstepd_job.h
	printf '  %s:\t%s\n' Major 99 Minor 05 Micro 1 >slurm/META
	configure --with-slurm-source="$PWD/slurm" --disable-slurm-match
	assert_status 0
	assert_lines 1 'Slurm 99.05.1 is newer than [0-9]{2}\.[0-9]{2}, the newest that dconn was tested with' err
	assert_lines 1 'Slurm plugin +yes .*NOT TESTED'
}

@test "the tarball has every C file, though configure found no Slurm source" {
	configure
	make -s distdir distdir=dist >out
	c_files() { (cd "$1" && find contrib include plugins src tests -name '*.[ch]' | sort); }
	diff -u <(c_files "$E2E_SOURCE") <(c_files dist)
}

@test "the example builds with pkg-config alone, and runs on each backend" {
	# shellcheck disable=SC2046 # a list of flags
	cc -pthread -o example "$E2E_SOURCE/contrib/example.c" $(pkg-config --cflags --libs dconn)
	for backend in '' tcp ucx; do
		launch env LD_PRELOAD="$E2E_ASAN" LD_LIBRARY_PATH="$(pkg-config --variable=libdir dconn)" \
			./example ${backend:+"$backend"}
		assert_status 0
		[[ -s out ]]
	done
}

@test "libdconn has its soname, exports the listed names alone, and links neither PMIx nor UCX" {
	library=$(pkg-config --variable=libdir dconn)/libdconn.so
	nm --dynamic --defined-only --just-symbols "$library" >out
	assert_lines 1 '^dconn_send(@|$)'
	assert_equal "$(grep -v '^dconn_' out)" ''
	diff -u <(grep -v '^#' "$E2E_SOURCE/tests/e2e/exports" | sort) <(sort out)
	assert_equal "$(objdump -p "$library" | awk '/SONAME/ { print $2 }')" libdconn.so.0
	ldd "$library" >out
	assert_lines 0 'libpmix|libuc[mpst]|libslurm'
}

@test "configure takes the PMIx under --with-pmix, gives a run path, and says if it is untested" {
	mkdir -p other/lib64/pkgconfig
	sed "s|^libdir=.*|libdir=$PWD/other/lib64|; s/^Version:.*/Version: 9.1.2/" \
		"$(pkg-config --path pmix)" >other/lib64/pkgconfig/pmix.pc
	configure --with-pmix="$PWD/other"
	assert_status 0
	assert_lines 1 'dconn run +yes \(PMIx 9\.1\.2\)'
	assert_lines 1 'PMIx 9\.1\.2 is newer than any that dconn was tested with' err
	assert_lines 1 "^PMIX_LIBS = .*-L$PWD/other/lib64 .*-R$PWD/other/lib64\$" Makefile
}

@test "configure does not fall back to the system's PMIx" {
	configure --with-pmix="$PWD"
	assert_failed
	assert_lines 1 "$PWD has no lib/pkgconfig/pmix.pc" err
}
