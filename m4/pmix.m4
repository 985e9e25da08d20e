# DCONN_PMIX
# Finds libpmix by pkg-config, under --with-pmix=DIR if that is given. The programs then get a run
# path, or they would load the system's libpmix, which has the same soname. Sets $pmix_release.
AC_DEFUN([DCONN_PMIX], [
AC_ARG_WITH([pmix], [AS_HELP_STRING([--with-pmix=DIR],
	[use the PMIx that is installed under DIR @<:@default: the one that pkg-config finds@:>@])])
pmix_pc_dir=
AS_CASE([$with_pmix],
	[''|yes], [],
	[no], [AC_MSG_ERROR([dconn cannot be built without PMIx])],
	[/*], [
	for pmix_pc in "$with_pmix"/lib*/pkgconfig/pmix.pc "$with_pmix"/lib/*/pkgconfig/pmix.pc; do
		AS_IF([test -f "$pmix_pc"], [pmix_pc_dir=${pmix_pc%/*}; break])
	done
	AS_IF([test -z "$pmix_pc_dir"],
		[AC_MSG_ERROR([$with_pmix has no lib/pkgconfig/pmix.pc; give --with-pmix the prefix of one PMIx installation, with its headers])])
	export PKG_CONFIG_PATH="$pmix_pc_dir${PKG_CONFIG_PATH:+:$PKG_CONFIG_PATH}"],
	[AC_MSG_ERROR([--with-pmix needs an absolute path])])
DCONN_REQUIRE([PMIX], [pmix >= 4.2], [libpmix-dev], [pmix-devel])
pmix_release=$($PKG_CONFIG --modversion pmix 2>/dev/null)
AS_IF([test -n "$pmix_pc_dir"],
	[PMIX_LIBS="$PMIX_LIBS -R$($PKG_CONFIG --variable=libdir pmix)"])
AS_IF([$PKG_CONFIG --atleast-version=6.2 pmix],
	[AC_MSG_WARN([PMIx $pmix_release is newer than any that dconn was tested with; the newest is 6.1])])
])
