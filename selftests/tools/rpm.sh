#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# The RPM packages, as Debian's rpm builds them. They are unpacked, and never installed.

# shellcheck source=selftests/lib.sh
source "$(dirname "$0")/../lib.sh"

readonly packages=(powercc powercc-dkms powercc-opensm powercc-verbs)

# usage: unpack PACKAGE
unpack() {
	mkdir -p root
	rpm2archive - <"$(echo "$top/build/rpm/$1"-[0-9]*[^c].rpm)" | tar -xz -C root
}

# The names of the files below a directory, less what each distribution adds or calls otherwise.
file_names() {
	find "$1" -type f ! -path '*/doc/*' ! -path '*/licenses/*' ! -path '*/lintian/*' -printf '%f\n' |
		sed 's/\.gz$//' | sort
}

test_rpm_passes_rpmlint() {
	rpmlint --config "$top/dist/powercc-rpmlint.toml" "$top"/build/rpm/*.rpm >report || fail "$(<report)"
	grep '5 packages .* 0 errors, 0 warnings' report || fail "$(<report)"
}

test_rpm_has_the_files_of_the_deb() {
	local package

	for package in "${packages[@]}"; do
		unpack "$package"
		dpkg-deb --extract "$top/build/deb/$package"_*.deb deb
		diff <(file_names deb) <(file_names root)
		rm -r deb root
	done
}

test_rpm_paces_a_program() {
	unpack powercc
	unpack powercc-verbs
	LD_LIBRARY_PATH=$PWD/root/usr/lib64 "$top/tools/nic/run" --no-data --delay 5us --rate 10G -- \
		root/usr/bin/powercc run --config root/etc/powercc.conf --summary -- \
		"$top/build/verbs/plain/stream" -r 1 -n 10 2>summary
	grep 'mlx5_0: 1 QP paced: writes 10, .* cut [1-9]' summary
}

run_tests "$@"
