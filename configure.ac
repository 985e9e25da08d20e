AC_PREREQ([2.69])
AC_INIT([dconn], [1.1.0])
AC_CONFIG_SRCDIR([include/dconn/dconn.h])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_MACRO_DIR([m4])
AM_INIT_AUTOMAKE([1.14 foreign subdir-objects tar-ustar -Wall])
AM_SILENT_RULES([yes])

AC_REQUIRE_AUX_FILE([tap-driver.sh])

AC_PROG_CC
AM_PROG_AR
LT_INIT([disable-static dlopen])
AC_SUBST([LT_OBJDIR], [$objdir])
PKG_PROG_PKG_CONFIG
PKG_INSTALLDIR

AC_ARG_ENABLE([werror],
	[AS_HELP_STRING([--enable-werror], [make warnings in the source errors])])
AS_IF([test "$enable_werror" = yes], [AC_SUBST([WERROR], [-Werror])])

DCONN_PMIX
AC_SUBST([PMIX_RELEASE], [$pmix_release])
DCONN_REQUIRE([EVENT], [libevent_core >= 2.1], [libevent-dev], [libevent-devel])
DCONN_REQUIRE([EVENT_THREADS], [libevent_pthreads >= 2.1], [libevent-dev], [libevent-devel])
DCONN_REQUIRE([HWLOC], [hwloc >= 2.1], [libhwloc-dev], [hwloc-devel])
DCONN_REQUIRE([SODIUM], [libsodium >= 1.0.16], [libsodium-dev], [libsodium-devel])
DCONN_REQUIRE([ISAL], [libisal >= 2.25], [libisal-dev], [isa-l-devel])
DCONN_REQUIRE([JANSSON], [jansson >= 2.10], [libjansson-dev], [jansson-devel])
DCONN_REQUIRE([DW], [libdw >= 0.170], [libdw-dev], [elfutils-devel])

# In the order of their score for start-up, which is how DCONN_BACKEND=auto tries them.
BACKENDS=tcp
DCONN_BACKEND([verbs], [VERBS], [libibverbs >= 1.11], [libibverbs-dev], [rdma-core-devel])
DCONN_BACKEND([ucx], [UCX], [ucx >= 1.12], [libucx-dev], [ucx-devel])
DCONN_BACKEND([ofi], [OFI], [libfabric >= 1.11], [libfabric-dev], [libfabric-devel])
AC_SUBST([BACKENDS])

DCONN_WISH([CMOCKA], [cmocka >= 1.1], [libcmocka-dev], [libcmocka-devel], [build_tests])
AC_PATH_PROG([BATS], [bats])
AS_IF([test -n "$BATS"], [build_job_tests=yes], [build_job_tests="no (install bats)"])
AS_IF([test -n "$dconn_missing"], [AC_MSG_ERROR([these are missing:$dconn_missing])])
DCONN_SLURM

AM_CONDITIONAL([WITH_TESTS], [test "$build_tests" = yes])
AM_CONDITIONAL([WITH_BATS], [test -n "$BATS"])
AM_CONDITIONAL([WITH_SLURM], [test -n "$SLURM_SOURCE"])

AC_CONFIG_FILES([Makefile dconn.pc])
AC_OUTPUT

cat <<END

dconn $PACKAGE_VERSION will be installed under $prefix

  libdconn, agent, dconn run   yes (PMIx $pmix_release)
  tcp backend                  yes$backend_table
  Slurm plugin                 $build_slurm
  unit tests                   $build_tests
  tests of whole jobs          $build_job_tests

END
