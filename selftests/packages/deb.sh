#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# The Debian packages, inside the VM and with the checkout hidden. Compiling takes minutes there,
# so the tests share one installation, and the one that purges it has the last name.
# shellcheck source=selftests/kmod/lib.sh
source "$(dirname "$0")/../kmod/lib.sh"

release=$(uname -r)
version=$(grep -oP 'POWERCC_VERSION "\K[^"]+' "$top/include/powercc/version.h")
readonly release version packages=(powercc powercc-dkms powercc-opensm) config=/etc/powercc.conf

# As if linux-headers-$release were installed.
mount_headers() {
	local kernel dir

	kernel=$(realpath "$top/build/kernels/$(cut -d. -f1,2 <<<"$release")")
	for dir in "$kernel"/usr/src/* "$kernel"/usr/lib/linux-kbuild-*; do
		[[ -L $dir ]] || mount --mkdir --bind "$dir" "${dir#"$kernel"}"
	done
	sed -i 's|/.*/usr/src/|/usr/src/|' "/usr/src/linux-headers-$release/Makefile"
}

install_packages() {
	mount_headers
	mkdir /run/debs /run/tools
	cp "$top"/build/deb/*.deb /run/debs
	cp "$top/tools/vm/net" /run/tools
	cp -r "$top/build/guest-debs" /run
	cd /
	mount -t tmpfs -o ro hidden "$top"

	# The tests start the daemons, and nothing reads the indexes that the triggers would rebuild.
	printf '#!/bin/sh\nexit 101\n' | install /dev/stdin /usr/sbin/policy-rc.d
	rm -f /var/lib/man-db/auto-update
	time find /run/guest-debs -name '*.deb' -exec dpkg --force-unsafe-io --install {} +
	time dpkg --force-unsafe-io --install /run/debs/*.deb
}
