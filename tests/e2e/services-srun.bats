# The services under Slurm, and who may connect to a node's PMIx server.
# lab: -N 2

load cluster

# Sets AS_OTHER, for a command of root's that tells libpmix that it is the job's user.
make_impostor() {
	cc -shared -fPIC -DUSER="$(id -u nobody)" -DGROUP="$(id -g nobody)" -o impostor.so -x c - <<-'END'
		unsigned getuid(void) { return USER; }
		unsigned geteuid(void) { return USER; }
		unsigned getgid(void) { return GROUP; }
		unsigned getegid(void) { return GROUP; }
	END
	AS_OTHER=(env "LD_PRELOAD=$PWD/impostor.so")
}

@test "names, events, queries and signals cross nodes" {
	allocate -N2 -n4 --overcommit
	for check in names events queries signals; do
		step -N2 -n4 --overcommit services-probe $check
		assert_passed $check 4
		assert_silent
	done
}

@test "names, events, queries and signals reach a spawned step" {
	allocate -N2 -n4
	step -N1 -n1 services-probe parent
	assert_passed parent 1
	assert_passed child 3
}

@test "a rank's file is removed when it finalizes" {
	step -N1 services-probe cleanup "$PWD/litter"
	assert_passed cleanup 1
	[[ ! -e litter ]]
}

@test "after SIGKILL, registered files go with the user's rights, in the tasks' mount namespace" {
	local conf=$LAB/etc/plugstack.conf
	# It gives the tasks their own view of "seen", and the user may write "own" only by its group.
	cc -shared -fPIC -D_GNU_SOURCE -DDIR="\"$PWD\"" -o private.so -x c - <<-'END'
		#include <sched.h>
		#include <slurm/spank.h>
		#include <sys/mount.h>
		SPANK_PLUGIN(private_mount, 1)
		int slurm_spank_task_init_privileged(spank_t spank, int argc, char **argv)
		{
			return unshare(CLONE_NEWNS) || mount(0, "/", 0, MS_REC | MS_PRIVATE, 0) ||
			       mount(DIR "/own", DIR "/seen", 0, MS_BIND, 0) ? -1 : 0;
		}
	END
	install -d -m 770 -g nogroup own seen
	install -d -m 770 roots
	touch {own,seen,roots}/file
	echo "required $PWD/private.so" >"$conf"
	start_step -N1 cleanup-probe hold step file=roots/file,seen/file
	await_running
	rm "$conf"
	scancel --signal=KILL --user=nobody
	finish
	eventually test ! -e own/file
	[[ -e seen/file && -e roots/file ]]
}

@test "the job's user can connect as a tool, and no other user as a tool or a rank" {
	local variables uri pid
	start_step -N2 ending-probe hold
	await_running
	pid=$(pgrep --exact --ns "$(<"$LAB/pid/n2")" --nslist net ending-probe)

	on n2 "${AS_USER[@]}" timeout 20 tool-probe >table
	assert_lines 2 '^rank [01]: n[12] [1-9][0-9]* .*/ending-probe$' table
	assert_lines 1 "^rank 1: n2 $pid " table
	assert_equal "$(stat -c %a "/proc/$pid/root/tmp/"spmix_appdir_* "$LAB"/spool/n2/pmix.* | sort -u)" 700

	mapfile -d '' variables < <(grep -z ^PMIX_ "/proc/$pid/environ")
	variables+=(PMIX_MCA_psec=native)
	uri=$(printf '%s\n' "${variables[@]}" | sed -n 's/^PMIX_SERVER_URI4=//p')
	make_impostor
	on n2 env PMIX_MCA_psec=native "${AS_USER[@]}" "${AS_OTHER[@]}" timeout 20 tool-probe "$uri" >table
	assert_lines 2 '^rank ' table
	on n2 env PMIX_MCA_psec=native "${AS_OTHER[@]}" timeout 20 tool-probe "$uri" &>tool || true
	assert_lines 1 '^FAIL connect' tool
	on n2 env "${variables[@]}" "${AS_OTHER[@]}" timeout 20 layout-probe self host &>rank || true
	assert_lines 1 '^FAIL .*PMIx_Init' rank

	touch go
	finish
	assert_passed hold 2
	assert_silent
}
