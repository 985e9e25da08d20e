# The admin's guide on building from source, on a host that has its own root.
# lab: -N 1 -s SrunPortRange=60001-63000
# heavy
# shellcheck disable=SC2030,SC2031 # each test sets its own flags

load guides

@test "the admin's guide: install from source" {
	become_fresh_site
	ln -s "$E2E_SLURM_SOURCE" ../slurm-source
	export CFLAGS=-O0 CONFIG_SHELL=/bin/sh # the quickest build
	follow docs/admin/guide.md 'Install from source'
}

@test "the admin's guide: build RPM packages" {
	become_fresh_site
	export CFLAGS=-O0 CONFIG_SHELL=/bin/sh SLURM_SOURCE=$E2E_SLURM_SOURCE
	follow docs/admin/guide.md 'Build RPM packages'
}
