# Building with a PMIx that is not the system's.

load helpers

setup() { enter_test_folder; }
teardown() { leave_test_folder; }

configure() {
	status=0
	"$E2E_SOURCE/configure" "$@" >out 2>err || status=$?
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
