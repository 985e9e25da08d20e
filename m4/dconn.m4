# DCONN_CHECK(PREFIX, MODULE, IF-FOUND, IF-NOT)
# PKG_CHECK_MODULES, with the library's headers exempt from our warnings.
AC_DEFUN([DCONN_CHECK], [
PKG_CHECK_MODULES([$1], [$2],
	[$1_CFLAGS=$(echo " $$1_CFLAGS" | sed 's/ -I/ -isystem /g'); $3], [$4])
])

# DCONN_REQUIRE(PREFIX, MODULE, DEBIAN-PACKAGE, RPM-PACKAGE)
# Adds a line to $dconn_missing, so that one run names all that is missing.
AC_DEFUN([DCONN_REQUIRE], [
DCONN_CHECK([$1], [$2], [:], [dconn_missing="$dconn_missing
  $2: install $3 (Debian) or $4 (RPM)"])
])

# DCONN_WISH(PREFIX, MODULE, DEBIAN-PACKAGE, RPM-PACKAGE, VARIABLE)
# Sets VARIABLE to "yes", or to "no" and the remedy.
AC_DEFUN([DCONN_WISH], [
DCONN_CHECK([$1], [$2], [$5=yes], [$5="no (install $3 or $4)"])
])

# DCONN_BACKEND(NAME, PREFIX, MODULE, DEBIAN-PACKAGE, RPM-PACKAGE)
# Gives --with-NAME and the conditional WITH_PREFIX. Adds to $BACKENDS and to $backend_table.
AC_DEFUN([DCONN_BACKEND], [
AC_ARG_WITH([$1], [AS_HELP_STRING([--with-$1],
	[insist on the $1 backend @<:@default: build it if its library is found@:>@])])
AS_CASE([$with_$1],
	[no], [build_backend="no (--without-$1)"],
	[yes], [build_backend=yes; DCONN_REQUIRE([$2], [$3], [$4], [$5])],
	[DCONN_WISH([$2], [$3], [$4], [$5], [build_backend])])
AS_IF([test "$build_backend" = yes], [BACKENDS=$BACKENDS,$1])
AM_CONDITIONAL([WITH_$2], [test "$build_backend" = yes])
backend_table="$backend_table
$(printf '  %-28s %s' '$1 backend' "$build_backend")"
])

# DCONN_SLURM_MATCH(RELEASE)
# Stops unless that is the installed Slurm's. slurmd is asked first, as it needs no slurm.conf.
AC_DEFUN([DCONN_SLURM_MATCH], [
AC_PATH_PROG([SLURMD], [slurmd], [], [$PATH:/usr/sbin:/usr/local/sbin])
AC_MSG_CHECKING([which Slurm is installed])
installed=
AS_IF([test -n "$SLURMD"],
	[installed=$("$SLURMD" -V 2>/dev/null | sed -n 's/^slurm[[^ ]]* \([[0-9.]]*\).*/\1/p')])
AS_IF([test -z "$installed"], [
	number=$(printf '#include <slurm/slurm_version.h>\nSLURM_VERSION_NUMBER\n' |
		$CC $CPPFLAGS -E - 2>/dev/null | grep '^0x')
	AS_IF([test -n "$number"], [installed=$(printf %d.%02d.%d \
		$(($number / 65536)) $(($number / 256 % 256)) $(($number % 256)))])
])
AS_IF([test -z "$installed"],
	[installed=$(timeout 5 srun -V 2>/dev/null | sed -n 's/^slurm[[^ ]]* \([[0-9.]]*\).*/\1/p')])
AC_MSG_RESULT([${installed:-none}])
AS_IF([test -z "$installed"],
	[AC_MSG_WARN([no Slurm is found here; the plugin will load in Slurm $1 alone])],
	[test "$installed" != "$1"],
	[AC_MSG_ERROR([the source is of Slurm $1, but $installed is installed, and would not load the plugin.
  On Debian, "contrib/slurm-source DIR" unpacks the right source. Elsewhere, unpack
  slurm-$installed.tar.bz2 from SchedMD, or the source package of your Slurm.
  To build for another machine, or ahead of an upgrade, add --disable-slurm-match.])])
])

# The newest series of Slurm that the end-to-end tests have passed on.
m4_define([DCONN_NEWEST_SLURM], [26.05])

# DCONN_SLURM
# Slurm installs no header for MPI plugins, so the plugin is built against its source.
AC_DEFUN([DCONN_SLURM], [
AC_ARG_WITH([slurm-source],
	[AS_HELP_STRING([--with-slurm-source=DIR],
		[build the Slurm plugin against the unpacked source of the installed Slurm])])
AC_ARG_WITH([slurm-plugindir],
	[AS_HELP_STRING([--with-slurm-plugindir=DIR],
		[install the Slurm plugin in DIR @<:@default: LIBDIR/slurm@:>@])],
	[AS_CASE([$withval], [/*], [slurmplugindir=$withval],
		[AC_MSG_ERROR([--with-slurm-plugindir needs an absolute path])])],
	[slurmplugindir='${libdir}/slurm'])
AC_SUBST([slurmplugindir])
AC_ARG_ENABLE([slurm-match], [AS_HELP_STRING([--disable-slurm-match],
	[accept the source of another Slurm release than the installed one])])

build_slurm="no (give --with-slurm-source=DIR; on Debian, apt-get source slurm-wlm)"
AS_IF([test -n "$with_slurm_source" && test "$with_slurm_source" != no], [
	AS_IF([test -f "$with_slurm_source/META" &&
	       test -f "$with_slurm_source/src/slurmd/slurmstepd/slurmstepd_job.h"], [],
		[AC_MSG_ERROR([$with_slurm_source is not Slurm's source; on Debian, apt-get source slurm-wlm unpacks it])])
	SLURM_SOURCE=$(cd "$with_slurm_source" && pwd)
	slurm_major=$(sed -n 's/^ *Major:[[^0-9]]*//p' "$SLURM_SOURCE/META")
	slurm_minor=$(sed -n 's/^ *Minor:[[^0-9]]*//p' "$SLURM_SOURCE/META")
	slurm_micro=$(sed -n 's/^ *Micro:[[^0-9]]*//p' "$SLURM_SOURCE/META")
	SLURM_RELEASE=$slurm_major.$slurm_minor.$slurm_micro
	AS_IF([test "$slurm_major$slurm_minor" -ge 2205], [],
		[AC_MSG_ERROR([Slurm $SLURM_RELEASE is too old; 22.05 is the first that works])])
	slurm_untested=
	AS_IF([test "$slurm_major$slurm_minor" -gt m4_bpatsubst(DCONN_NEWEST_SLURM, [\.])], [
		slurm_untested="; NOT TESTED, as it is newer than DCONN_NEWEST_SLURM"
		AC_MSG_WARN([Slurm $SLURM_RELEASE is newer than DCONN_NEWEST_SLURM, the newest that dconn was tested with.
  Slurm changes what its plugins see in each series, so this one may fail to compile or to run.
  Look for a newer dconn, or run "make installcheck" as root before jobs depend on it.])])
	AS_IF([test "$enable_slurm_match" != no], [DCONN_SLURM_MATCH([$SLURM_RELEASE])])
	SLURM_VERSION_NUMBER=$(printf '0x%02x%02x%02x' "$slurm_major" "${slurm_minor#0}" "$slurm_micro")
	build_slurm="yes (Slurm $SLURM_RELEASE, into $slurmplugindir$slurm_untested)"
])
AC_SUBST([SLURM_RELEASE])
AC_SUBST([SLURM_SOURCE])
AC_SUBST([SLURM_VERSION_NUMBER])
])
