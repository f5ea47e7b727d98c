# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# "make rpm" puts in the version and the date. The packages are those of debian/control.

%{!?_udevrulesdir: %global _udevrulesdir /usr/lib/udev/rules.d}
%{!?_unitdir: %global _unitdir /usr/lib/systemd/system}
# OpenSM loads only plugins that were built for its own version.
%global opensm_version %(sed -n 's/^.define OSM_VERSION.*"OpenSM \\([0-9.]*\\).*/\\1/p' %{_includedir}/infiniband/opensm/osm_version.h 2>/dev/null | grep . || echo 0)

Name:           powercc
Version:        @VERSION@
Release:        1%{?dist}
Summary:        Congestion control for RDMA networks
License:        GPL-2.0-only OR Linux-OpenIB
Source0:        powercc-%{version}.tar.gz
BuildRequires:  gcc
BuildRequires:  jansson-devel
BuildRequires:  libconfuse-devel
BuildRequires:  libcsv-devel
BuildRequires:  libmnl-devel
BuildRequires:  make
BuildRequires:  ncurses-devel
BuildRequires:  opensm-devel
BuildRequires:  python3-sphinx
BuildRequires:  rdma-core-devel
BuildRequires:  systemd-rpm-macros
Recommends:     powercc-verbs = %{version}-%{release}
Suggests:       gnuplot
Suggests:       graphviz

%description
The powercc command runs a program with congestion control, measures the
result, controls the kernel module, and reports on an InfiniBand fabric.

%package verbs
Summary:        Congestion control for RDMA networks - library for any NIC
Requires:       powercc%{?_isa} = %{version}-%{release}

%description verbs
The library that "powercc run" preloads into a program. It paces the program's
queue pairs from user space, and needs no kernel module.

%package dkms
Summary:        Congestion control for RDMA networks - kernel module source
BuildArch:      noarch
Requires:       dkms
Recommends:     powercc

%description dkms
The source of the kernel module, which DKMS builds for each kernel from 6.1 on.
The module paces the queue pairs of Soft-RoCE devices, and no hardware NIC.

%package opensm
Summary:        Congestion control for RDMA networks - OpenSM plugin
Recommends:     powercc
Conflicts:      opensm < %{opensm_version}
Conflicts:      opensm >= %{opensm_version}.1

%description opensm
The plugin that makes OpenSM program and keep InfiniBand's own congestion
control. It does nothing until opensm.conf names it.

%prep
%autosetup

%build
export CFLAGS="%{optflags}" LDFLAGS="%{?build_ldflags} -Wl,-z,relro,-z,now"
%make_build build/powercc build/libpowercc-verbs.so build/libosmpowercc.so build/man/.built

%install
%make_install PARTS='command verbs plugin dkms man' PREFIX=%{_prefix} LIBDIR=%{_libdir} \
    UDEVRULESDIR=%{_udevrulesdir} SYSTEMDUNITDIR=%{_unitdir}
rm %{buildroot}%{_datadir}/powercc/manifest
# rpm reads the dependencies only of files that are executable.
chmod 755 %{buildroot}%{_libdir}/*.so

%check
build/powercc apply --check Documentation/powercc.conf

%post
%{?systemd_post:%systemd_post powercc.service}

# A restart on an upgrade would undo what was set by hand since the boot.
%preun
%{?systemd_preun:%systemd_preun powercc.service}

%post dkms
dkms add powercc/%{version} --rpm_safe_upgrade || :
dkms install powercc/%{version} || :

%preun dkms
dkms remove powercc/%{version} --all --rpm_safe_upgrade || :

%files
%license LICENSE
%doc README.md CHANGELOG.md
%config(noreplace) %{_sysconfdir}/powercc.conf
%{_bindir}/powercc
%{_includedir}/powercc_netlink.h
%{_udevrulesdir}/90-powercc.rules
%{_unitdir}/powercc.service
%{_datadir}/bash-completion/completions/powercc
%{_mandir}/man*/powercc*
%dir %{_datadir}/powercc
%{_datadir}/powercc/powercc*

%files verbs
%license LICENSE
%doc README.md
%{_libdir}/libpowercc-verbs*.so

%files dkms
%license LICENSE
%doc README.md
%{_usrsrc}/powercc-%{version}

%files opensm
%license LICENSE
%{_libdir}/libosmpowercc.so
%{_mandir}/man*/osmpowercc*
%dir %{_datadir}/powercc
%{_datadir}/powercc/osmpowercc.conf

%changelog
* @DATE@ The powercc developers <powercc@example.org> - @VERSION@-1
- See CHANGELOG.md.
