# The admin's guide from the first package to the roll-back, on hosts that each have their own root.
# lab: -N 3 -s MpiDefault=none -s SrunPortRange=60001-63000 -s SchedulerParameters=sched_interval=1
# heavy

load guides

# Stands for a new release: the same files, in packages with a higher version.
raise_version() {
	local package
	for package in build/debs/{dconn,libdconn0}_*.deb; do
		dpkg-deb --raw-extract "$package" unpacked
		sed -i '/^\(Version\|Depends\):/s/+slurm/.1&/' unpacked/DEBIAN/control
		dpkg-deb -Znone --build unpacked "$package"
		rm -r unpacked
	done
}

version_on() { on "$1" dpkg-query --show --showformat "\${Version}" dconn; }

@test "the admin's guide: try, roll out, read the logs, upgrade, roll back" {
	local tests_path=$PATH old
	mpicc.openmpi -o hello "$E2E_SOURCE/docs/examples/hello.c"
	mpicc.openmpi -o crash "$E2E_SOURCE/docs/examples/crash.c"
	become_fresh_site
	mv ../hello ../crash .
	export SLURM_SOURCE=$E2E_SLURM_SOURCE DEB_BUILD_OPTIONS=noopt
	follow docs/admin/guide.md 'Build the packages'
	follow docs/admin/guide.md 'Try it on two nodes'
	follow docs/admin/guide.md 'Roll it out'
	follow docs/admin/guide.md 'Read the logs'
	follow docs/admin/guide.md 'Keep a record of each step'

	# This step begins before the upgrade, and calls MPI_Init after it.
	cd .. && old=$(version_on n1)
	PATH=$tests_path start_step -N2 --nodelist=n1,n2 \
		env PATH="$tests_path" sh -c 'echo waiting; await_file go; exec dconn/hello'
	eventually has_lines 2 waiting
	cd dconn && raise_version
	follow docs/admin/guide.md 'Upgrade dconn'
	dpkg --compare-versions "$(version_on n1)" gt "$old"
	cd .. && touch go && finish
	assert_status 0
	assert_lines 1 '^Hello from 2 ranks'

	cd dconn
	follow docs/admin/guide.md 'Roll back'
	on n1 test ! -e /usr/bin/dconn
}
