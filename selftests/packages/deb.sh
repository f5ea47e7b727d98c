#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# The Debian packages, inside the VM and with the checkout hidden. Compiling takes minutes there,
# so the tests share one installation, and the one that purges it has a name that sorts last.
# shellcheck source=selftests/kmod/lib.sh
source "$(dirname "$0")/../kmod/lib.sh"

release=$(uname -r)
version=$(grep -oP 'POWERCC_VERSION "\K[^"]+' "$top/include/powercc/version.h")
readonly release version packages=(powercc powercc-dkms powercc-opensm powercc-verbs) config=/etc/powercc.conf

# As if linux-headers-$release were installed.
mount_headers() {
	local kernel dir

	kernel=$(realpath "$top/build/kernels/$(cut -d. -f1,2 <<<"$release")")
	for dir in "$kernel"/usr/src/* "$kernel"/usr/lib/linux-kbuild-*; do
		[[ -L $dir ]] || mount --mkdir --bind "$dir" "${dir#"$kernel"}"
	done
	sed -i 's|/.*/usr/src/|/usr/src/|' "/usr/src/linux-headers-$release/Makefile"
}

# depmod would take a minute to read all the other modules.
hide_modules() {
	local modules=/lib/modules/$release/kernel

	mount --mkdir --bind "$modules/drivers/infiniband/core" /run/core
	mount -t tmpfs few "$modules"
	mount --mkdir --bind /run/core "$modules/drivers/infiniband/core"
}

hide_checkout() {
	mkdir /run/debs /run/tools
	cp "$top"/build/deb/*.deb /run/debs
	cp -r "$top"/build/guest-debs/* /run/debs
	cp "$top/tools/vm/net" /run/tools
	sed -n '/\[Service\]/,/^$/ s/^ *//p' "$top/Documentation/recipes.rst" >/run/recipe.service
	mount -t tmpfs -o ro hidden "$top"
}

# usage: unpack PACKAGE
# For the daemons, which the tests start themselves.
unpack() {
	local deb

	for deb in /run/debs/"$1"/*.deb; do
		[[ -e $deb && ! -e /run/debs/${deb##*/}.unpacked ]] || continue
		dpkg-deb --fsys-tarfile "$deb" | tar -x -C / --keep-directory-symlink --exclude ./usr/share
		touch "/run/debs/${deb##*/}.unpacked"
	done
}

set_up() {
	mount_headers
	hide_modules
	hide_checkout
	rm -f /var/lib/man-db/auto-update
	# DKMS strips the debugging information anyway.
	KCFLAGS=-g0 dpkg --install /run/debs/dkms/*.deb /run/debs/*.deb
	cp $config /run/default.conf
}

# usage: has DEVICE SETTING VALUE
has() {
	[[ -e $sysfs/$1/$2 && $(<"$sysfs/$1/$2") == "$3" ]]
}

end_test() {
	[[ ! -e $config ]] || cp /run/default.conf $config
}

test_deb_builds_and_signs_the_module() {
	expect "DKMS's status" "$(dkms status -m powercc)" "powercc/$version, $release, x86_64: installed"
	expect "the signer" "$(modinfo -F signer powercc)" "DKMS module signing key"
	[[ -s /var/lib/dkms/mok.pub ]]
	[[ ! -d $sysfs ]] || fail "installing loaded the module"
	modprobe powercc
	expect "the module's version" "$(</sys/module/powercc/version)" "$version"
	expect "the command's version" "$(powercc --version)" "powercc $version"
}

test_deb_paces_the_demo() {
	[[ ! -e $top/Makefile ]]
	modprobe powercc
	powercc set rxe1 line_rate_bps=50M
	perftest_start 1 perftest timeout 120 ib_write_bw -s 65536 -t 4 -u 14 -q 10 -n 20
	wait "$client_pid"
	wait "$server_pid"
	expect_counter flows_paired 10
	expect_counter packets_paced "10 * 20 * 64"
	expect_most_to_pass
}

test_deb_puts_the_plugin_on_the_loaders_path() {
	LD_PRELOAD=libosmpowercc.so LD_TRACE_LOADED_OBJECTS=1 /bin/true >libraries
	grep 'libosmpowercc.so => .*/lib/x86_64-linux-gnu/libosmpowercc.so' libraries
	expect "the libraries not found" "$(count_matches 'not found' libraries)" 0
}

test_deb_runs_a_program_with_the_library() {
	unprivileged powercc run --summary -- bash -c 'declare -p LD_PRELOAD' >preloaded 2>summary
	grep '/lib/x86_64-linux-gnu/libpowercc-verbs.so"$' preloaded
	grep "nothing paced" summary
}

test_deb_udev_applies_the_config() {
	# shellcheck disable=SC2016
	local odd='a b'\''"$(>ran)%k'

	unpack udev
	cat >$config <<-'EOF'
		line_rate_bps = 50M
		device "rxe1" { profile = evolved }
		device "rxe3" { profile = original }
		device "a b'\"$(>ran)%k" { gamma_permille = 123 }
	EOF
	/lib/systemd/systemd-udevd &
	wait_until 60 udevadm control --ping

	modprobe powercc
	udevadm settle
	has rxe0 line_rate_bps 50000000
	has rxe0 profile adaptive
	has rxe1 profile evolved

	# A new device leaves the others as they are.
	powercc set rxe0 line_rate_bps=20M
	net host add 3
	wait_until 60 has rxe3 profile original
	has rxe3 line_rate_bps 50000000

	rdma dev set rxe3 name "$odd"
	wait_until 60 has "$odd" gamma_permille 123
	udevadm settle
	has rxe0 line_rate_bps 20000000
	[[ ! -e /ran ]]
	net host del 3
	udevadm control --exit
	forgive 'ib_query_port failed'
}

in_systemd() {
	nsenter --target "$systemd_pid" --pid --mount "$@"
}

# A systemd of its own, that knows only our unit, which it starts as a boot would, and the manual's.
test_deb_unit_applies_the_config() {
	local target systemd_pid

	unpack systemd
	mkdir -p units/multi-user.target.wants
	cp /lib/systemd/system/powercc.service units
	cp -P /etc/systemd/system/multi-user.target.wants/powercc.service units/multi-user.target.wants
	for target in sysinit basic multi-user; do
		echo '[Unit]' >units/$target.target
	done
	cp /run/recipe.service units
	# shellcheck disable=SC2016
	printf '#!/bin/sh\necho "$$ $LD_PRELOAD" >/run/served\nexec sleep 1000\n' >/usr/local/bin/server
	chmod +x /usr/local/bin/server
	echo 'line_rate_bps = 50M' >$config
	modprobe powercc

	SYSTEMD_UNIT_PATH=$PWD/units container=test SYSTEMD_GENERATOR_PATH=/dev/null \
		unshare --pid --mount-proc --kill-child /lib/systemd/systemd --unit multi-user.target --log-target console &
	wait_until 60 pgrep -P $!
	systemd_pid=$(pgrep -P $!)
	# shellcheck disable=SC2064
	trap "kill -KILL $systemd_pid; wait; rm -rf /run/systemd" EXIT
	wait_until 120 has rxe1 line_rate_bps 50000000
	wait_until 60 in_systemd systemctl is-active powercc

	in_systemd systemctl start recipe
	wait_until 60 test -s /run/served
	expect "the recipe's process" "$(</run/served)" \
		"$(in_systemd systemctl show --value -p MainPID recipe) /lib/x86_64-linux-gnu/libpowercc-verbs.so"
	in_systemd systemctl stop recipe

	echo 'line_rate_bps = 20M' >$config
	in_systemd systemctl reload powercc
	has rxe1 line_rate_bps 20000000
	: >$config
	in_systemd systemctl reload powercc
	has rxe1 line_rate_bps 10000000000

	modprobe -r powercc
	in_systemd systemctl restart powercc
	expect_failure 3 "" in_systemd systemctl is-active powercc
	expect "the unit without the module" "$(<stdout)" inactive
}

# usage: find_ours DIRECTORY... [FIND_OPTION...]
# The guest cannot read a directory that the VM's user cannot, but no other error is accepted.
find_ours() {
	local status=0

	find "$@" -name '*powercc*' 2>errors || status=$?
	expect_between "the status of find" $status 0 1
	expect_no_match -v 'Permission denied$' errors
}

test_deb_when_purged_leaves_nothing() {
	echo 'profile = evolved' >$config
	dpkg --purge "${packages[@]}"
	expect_failure 1 "not found" modprobe powercc
	# The purge removes a directory that it has emptied.
	mkdir -p /lib/{systemd,udev} /var/lib/{dkms,systemd} /usr/share/{doc,man/man8,bash-completion/completions}
	expect "what is left" "$(
		find_ours /etc /lib/{modules,systemd,udev}/ /var/lib/{dkms,dpkg,systemd}
		find_ours /usr/{bin,include,src,lib/x86_64-linux-gnu} /usr/share/{,doc,man/man?,*/completions} \
			-maxdepth 1
	)" ""
}

cd /
PATH=/run/tools:/usr/sbin:/usr/bin:/sbin:/bin
(
	set -e
	shopt -s nullglob
	set_up
) >/run/out/install.log 2>&1
status=$?
if ((status)); then
	tail -n 30 /run/out/install.log /var/lib/dkms/powercc/*/build/make.log
	exit $status
fi
run_tests "$@"
