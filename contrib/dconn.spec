# rpmbuild -tb --define 'slurm_source /path/to/slurm-X.Y.Z' dconn-1.1.0.tar.gz
#
# slurm_source is the unpacked source of the installed Slurm.
%{!?slurm_source:%{error:add --define 'slurm_source DIR', with the source of the installed Slurm}}
%{!?slurm_plugindir:%global slurm_plugindir %{_libdir}/slurm}
%global slurm_release %(sed -n 's/^ *Version:[^0-9]*//p' '%{slurm_source}/META')
# The plugin's symbols come from the program that loads it.
%undefine _strict_symbol_defs_build

Name:           dconn
Version:        1.1.0
Release:        1.slurm%{slurm_release}%{?dist}
Summary:        Start MPI jobs under Slurm, with srun --mpi=pmix_dconn
License:        NOASSERTION
Source0:        %{name}-%{version}.tar.gz
BuildRequires:  gcc make pkgconfig slurm-devel pmix-devel >= 4.2 libevent-devel hwloc-devel
BuildRequires:  elfutils-devel
BuildRequires:  libsodium-devel isa-l-devel jansson-devel rdma-core-devel ucx-devel libfabric-devel
Requires:       %{name}-libs%{?_isa} = %{version}-%{release}
# Slurm loads only a plugin of its own release.
Requires:       slurm = %{slurm_release}

%description
A Slurm MPI plugin, the PMIx and PMI server that it starts on each node, and
the dconn command. It can be installed beside Slurm's own PMIx plugin.

%package libs
Summary:        Messages and collectives over direct connections

%description libs
The library under dconn, with its TCP backend.

%package devel
Summary:        Headers of libdconn
Requires:       %{name}-libs%{?_isa} = %{version}-%{release}

%description devel
What a program needs to be built on libdconn.

%package verbs
Summary:        RDMA verbs backend for dconn
Requires:       %{name}-libs%{?_isa} = %{version}-%{release}

%description verbs
Lets dconn connect nodes over RDMA verbs. It is loaded only when a job needs it.

%package ucx
Summary:        UCX backend for dconn
Requires:       %{name}-libs%{?_isa} = %{version}-%{release}

%description ucx
Lets dconn connect nodes over UCX. It is loaded only when a job needs it.

%package ofi
Summary:        libfabric backend for dconn
Requires:       %{name}-libs%{?_isa} = %{version}-%{release}
Requires:       libfabric

%description ofi
Lets dconn connect nodes over libfabric. It is loaded only when a job needs it.

%prep
%setup -q

%build
%configure --with-verbs --with-ucx --with-ofi \
    --with-slurm-source='%{slurm_source}' --with-slurm-plugindir='%{slurm_plugindir}'
%make_build

%install
%make_install
find '%{buildroot}' -name '*.la' -delete

%post libs -p /sbin/ldconfig
%postun libs -p /sbin/ldconfig

%files
%doc CHANGELOG.md README.md docs
%{_bindir}/dconn
%{_bindir}/dconn-mpiexec
%{_datadir}/bash-completion
%{_libexecdir}/dconn
%{slurm_plugindir}/mpi_pmix_dconn.so
%{_mandir}/man1/dconn.1*
%{_mandir}/man1/dconn-mpiexec.1*
%{_mandir}/man5/dconn-settings.5*

%files libs
%{_libdir}/libdconn.so.*
%dir %{_libdir}/dconn
%{_libdir}/dconn/tcp.so

%files devel
%{_includedir}/dconn
%{_libdir}/libdconn.so
%{_libdir}/pkgconfig/dconn.pc
%{_mandir}/man3/libdconn.3*

%files verbs
%{_libdir}/dconn/verbs.so

%files ucx
%{_libdir}/dconn/ucx.so

%files ofi
%{_libdir}/dconn/ofi.so
