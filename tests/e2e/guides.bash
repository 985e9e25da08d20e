# For the test files that follow the guides. tests/manual/guides says how a page is read.
# shellcheck shell=bash

load cluster

# The ranks of a job outnumber the cores of a test machine.
export OMPI_MCA_mpi_yield_when_idle=1

# A reader's shell is not inside "make installcheck", where another make would name its folders.
unset MAKEFLAGS MAKELEVEL MFLAGS

# follow PAGE 'HEADING': runs the commands of that section, and compares what they print.
follow() { AS_USER_COMMAND=${AS_USER[*]} "$E2E_SOURCE/tests/manual/guides" "$@" 3>&-; }

copy_examples() { install -o nobody -t . "$E2E_SOURCE"/docs/examples/*; }

# load_module NAME: puts what contrib/conda-packages installed on PATH, as a site's module would.
# conda's mpicc names a compiler of its own, which need not be installed, and may set no run path.
load_module() {
	export PATH=$E2E_CONDA/$1/bin:$PATH LD_RUN_PATH=$E2E_CONDA/$1/lib OMPI_CC=cc MPICH_CC=cc
}

# give_own_root HOST: what root then installs on that host is seen there alone, and goes with the lab.
give_own_root() {
	# shellcheck disable=SC2016 # the host's shell expands these
	on "$1" bash -ec '
		for dir in /etc /opt /usr /var/cache /var/lib /var/log; do
			layer=$LAB/root/$1$dir
			mkdir -p "$layer"/{upper,work}
			mount -t overlay -o "lowerdir=$dir,upperdir=$layer/upper,workdir=$layer/work" none "$dir"
		done
		rm -f /var/lib/man-db/auto-update # or each install would index all man pages
		mkdir -p /etc/slurm /var/log/slurm
		mount --bind "$LAB/etc" /etc/slurm
		for file in hosts nsswitch.conf; do mount --bind "$LAB/etc/$file" "/etc/$file"; done
		ln -sf "$LAB/log/$1.log" /var/log/slurm/slurmd.log' - "$1"
}

# Makes the lab a Debian site that has never seen dconn, and enters a copy of the checkout.
become_fresh_site() {
	local host nodes
	nodes=$(sinfo --noheader --Node --format=%N)
	for host in ctl $nodes; do give_own_root "$host"; done
	install -D "$BATS_TEST_DIRNAME/lab-systemctl" "$LAB/bin/systemctl"
	export PATH=$LAB/bin:/usr/sbin:/usr/bin:/sbin:/bin
	unset PKG_CONFIG_PATH
	sed -i /^PluginDir=/d "$SLURM_CONF"
	systemctl restart slurmctld 3>&-
	for host in $nodes; do on "$host" systemctl restart slurmd 3>&-; done
	mkdir dconn
	tar -C "$E2E_SOURCE" --exclude=./.git --exclude=./build -c . | tar -C dconn --no-same-owner -x
	cd dconn || return
	[[ ! -e config.status ]] || make -s distclean
}
