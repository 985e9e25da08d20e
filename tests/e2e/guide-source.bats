# The admin's guide on building from source, on a host that has its own root.
# lab: -N 1 -s SrunPortRange=60001-63000
# heavy

load guides

@test "the admin's guide: install from source" {
	become_fresh_site
	ln -s "$E2E_SLURM_SOURCE" ../slurm-source
	export CFLAGS=-O0 CONFIG_SHELL=/bin/sh # the quickest build
	follow docs/admin/guide.md 'Install from source'
}
