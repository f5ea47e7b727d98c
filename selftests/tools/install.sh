#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# The build, make install and make uninstall, in a fresh clone and into scratch directories.

# shellcheck source=selftests/lib.sh
source "$(dirname "$0")/../lib.sh"

read -r series _ <<<"${KERNELS:?is not set; use make check}"
kernel=$top/build/kernels/$series
release=$(<"$kernel/release")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
readonly kernel release work clone=$work/clone

# Stand-ins that only record their calls, so that no test changes this machine's caches.
mkdir "$work/bin"
for program in depmod ldconfig; do
	# shellcheck disable=SC2016
	printf '#!/bin/sh\necho %s "$@" >>"$CALLS"\n' $program | install /dev/stdin "$work/bin/$program"
done

# Of the working tree as it is, which may have changes or no .git.
make_clone() {
	local git=(env GIT_CONFIG_GLOBAL=/dev/null GIT_CONFIG_SYSTEM=/dev/null git)

	"${git[@]}" init --quiet --bare "$work/origin"
	"${git[@]}" -C "$top" --git-dir "$work/origin" --work-tree . add --all
	"${git[@]}" -C "$top" --git-dir "$work/origin" --work-tree . \
		-c user.name=test -c user.email=test@example.org commit --quiet --message snapshot
	"${git[@]}" clone --quiet "file://$work/origin" "$clone"
}

# The tests share the clone, so that it is compiled once.
in_clone() {
	[[ -d $clone ]] || make_clone
	env -i PATH="$work/bin:$PATH" CALLS="$PWD/calls" \
		make --no-print-directory -C "$clone" -j"$(nproc)" KDIR="$kernel/headers" "$@"
}

# usage: files DIR [FIND_ARGUMENT...]
files() {
	find "$1" -mindepth 1 "${@:2}" -printf '%P\n' | LC_ALL=C sort | paste -sd ' '
}

test_install_from_a_clone() {
	local page

	umask 077
	in_clone install DESTDIR="$PWD/stage"
	expect "the files" "$(files stage -type f ! -path '*/man/*')" "$(xargs <<-EOF
		etc/powercc.conf
		lib/modules/$release/updates/powercc.ko
		usr/local/bin/powercc
		usr/local/include/powercc_netlink.h
		usr/local/lib/libosmpowercc.so
		usr/local/lib/libpowercc-verbs-ibverbs.so
		usr/local/lib/libpowercc-verbs-mlx5.so
		usr/local/lib/libpowercc-verbs.so
		usr/local/lib/systemd/system/powercc.service
		usr/local/lib/udev/rules.d/90-powercc.rules
		usr/local/share/bash-completion/completions/powercc
		usr/local/share/powercc/$release/Module.symvers
		usr/local/share/powercc/include/powercc/provider.h
		usr/local/share/powercc/manifest
		usr/local/share/powercc/osmpowercc.conf
		usr/local/share/powercc/powercc-alerts.yml
		usr/local/share/powercc/powercc-dashboard.json
		usr/local/share/powercc/powercc.conf
		usr/local/share/powercc/powercc.yaml
	EOF
	)"
	for page in 1/powercc-run.1 8/powercc.8 8/powercc-perf.8 7/powercc-guide.7 5/powercc.conf.5 8/osmpowercc.8 5/osmpowercc.conf.5; do
		grep -q '^\.TH' "stage/usr/local/share/man/man$page"
	done
	expect "what others cannot read" "$(files stage ! -perm -o=r)" ""
	expect "the config's settings" "$(sed '/^#/d; /^$/d' stage/etc/powercc.conf)" ""
	expect "the module's version" "powercc $(PATH=$PATH:/usr/sbin modinfo -F version stage/lib/modules/*/*/powercc.ko)" \
		"$(stage/usr/local/bin/powercc --version)"
	expect "the clone's changes" "$(git -C "$clone" status --porcelain)" ""
	[[ ! -e calls ]] || fail "with a DESTDIR, it ran: $(<calls)"

	in_clone uninstall DESTDIR="$PWD/stage"
	expect "what is left" "$(files stage)" ""
}

test_install_follows_the_directories() {
	local stage="$PWD/a 'stage'"
	local variables=(DESTDIR="$stage" PREFIX=/opt/cc BINDIR=/opt/sbin SYSCONFDIR=/etc/opt PARTS='command plugin man')

	in_clone install "${variables[@]}"
	expect "the directories" "$(files "$stage" -maxdepth 2 -type d)" "etc etc/opt opt opt/cc opt/sbin"
	grep -qx 'ExecStart=/opt/sbin/powercc apply /etc/opt/powercc.conf' "$stage/opt/cc/lib/systemd/system/powercc.service"
	grep -q 'exec /opt/sbin/powercc apply .* /etc/opt/powercc.conf' "$stage/opt/cc/lib/udev/rules.d/90-powercc.rules"

	in_clone uninstall "${variables[@]}"
	expect "what is left" "$(files "$stage")" ""
}

test_install_refreshes_the_caches_without_destdir() {
	local variables=(PREFIX="$PWD/root/usr" SYSCONFDIR="$PWD/root/etc" MODULESDIR="$PWD/root/lib/modules")

	mkdir -p "root/lib/modules/$release"
	touch "root/lib/modules/$release/modules.dep"
	in_clone install "${variables[@]}"
	expect "the calls" "$(xargs <calls)" "ldconfig depmod -b $PWD/root/ $release"
	rm calls
	in_clone uninstall "${variables[@]}"
	expect "the calls" "$(xargs <calls)" "ldconfig depmod -b $PWD/root/ $release"
}

test_install_keeps_an_edited_config() {
	local variables=(DESTDIR="$PWD/stage" PARTS=command)

	# An older version's default is not an edit.
	in_clone install "${variables[@]}"
	echo '# older' | tee stage/etc/powercc.conf >stage/usr/local/share/powercc/powercc.conf
	in_clone install "${variables[@]}"
	cmp stage/etc/powercc.conf "$top/Documentation/powercc.conf"

	echo 'profile = evolved' >stage/etc/powercc.conf
	in_clone install "${variables[@]}"
	in_clone uninstall "${variables[@]}"
	expect "what is left" "$(files stage)" "etc etc/powercc.conf"
	in_clone install "${variables[@]}"
	expect "the config" "$(<stage/etc/powercc.conf)" "profile = evolved"
}

test_uninstall_leaves_what_is_not_its_own() {
	mkdir -p stage/usr/local/include stage/etc
	cp "$top/Documentation/powercc.conf" stage/etc
	in_clone install DESTDIR="$PWD/stage" PARTS=command
	in_clone install DESTDIR="$PWD/stage" PARTS='module dkms'
	touch stage/usr/local/bin/other
	in_clone uninstall DESTDIR="$PWD/stage" KDIR=/nonexistent
	expect "what is left" "$(files stage)" "etc etc/powercc.conf usr usr/local usr/local/bin usr/local/bin/other usr/local/include"
	expect_failure 2 "Nothing is installed there" in_clone uninstall DESTDIR="$PWD/stage"
}

test_install_names_what_it_skipped() {
	# As on a machine without libcsv-dev and kernel headers, with an older build's files.
	in_clone all
	touch "$clone/tools/powercc/main.c"
	echo '#error' >csv.h
	in_clone install DESTDIR="$PWD/stage" KDIR=/nonexistent CPPFLAGS="-I$PWD" >output
	expect "the summary" "$(tail -n 2 output | xargs)" \
		"Installed: verbs plugin man Not installed, since this machine cannot build it: command module"
	expect "the files" "$(files stage -type f ! -path '*/share/*')" \
		"$(echo usr/local/lib/lib{osmpowercc,powercc-verbs{-ibverbs,-mlx5,}}.so)"

	expect_failure 2 "Nothing was installed" in_clone install DESTDIR="$PWD/none" KDIR=/nonexistent PARTS=module
	[[ ! -e none ]]
}

# usage: rebuilt_after FILE
rebuilt_after() {
	in_clone --dry-run --what-if "$1" build/powercc build/libosmpowercc.so |
		grep -oP ' -c -o \S+ \K\S+' | sort | xargs
}

test_build_recompiles_only_what_an_edit_affects() {
	in_clone build/powercc build/libosmpowercc.so
	expect "the files compiled" "$(rebuilt_after lib/util/text.c)" lib/util/text.c
	expect "the files compiled" "$(rebuilt_after tools/powercc/host/screen.h)" \
		"tools/powercc/host/screen.c tools/powercc/host/top.c"
}

# Two makes at once would both write the libraries.
test_build_compiles_a_shared_file_once() {
	in_clone --dry-run --always-make all KDIR=/nonexistent >commands
	expect "the compiler's runs" "$(count_matches ' lib/util/text.c$' commands)" 1
}

test_build_forgets_a_deleted_source() {
	local library=build/obj/plain/lib/liblaw.a

	in_clone $library
	echo 'int gone;' >"$clone/lib/law/gone.c"
	in_clone $library
	rm "$clone/lib/law/gone.c"
	ar t "$clone/$library" | grep -x gone.o
	in_clone $library
	ar t "$clone/$library" >members
	expect_no_match -x gone.o members
}

test_build_help_lists_the_targets_of_the_manual() {
	in_clone help | grep -oP '^[a-z-]+' | sort >listed
	grep -ohP '``make \K[a-z-]+' "$top"/{Documentation,selftests}/*.rst | grep -v '^-' | sort -u >named
	expect_between "the targets in the manual" "$(wc -l <named)" 10 100
	expect "the targets that help lacks" "$(comm -13 listed named)" ""
}

test_install_refuses_bad_variables() {
	expect_failure 2 "BINDIR is 'local/bin'" in_clone install DESTDIR="$PWD/stage" PARTS=dkms PREFIX=local
	expect_failure 2 "BINDIR is '/a b/bin'" in_clone install DESTDIR="$PWD/stage" PARTS=dkms PREFIX='/a b'
	expect_failure 2 "not 'modul'" in_clone install DESTDIR="$PWD/stage" PARTS='dkms modul'
	expect "what it wrote" "$(files . -name 'stage*')" ""
}

test_deb_from_a_clone_has_its_version() {
	local package

	[[ -d $clone ]] || make_clone
	git clone --quiet "file://$work/origin" source
	sed -i 's/\(POWERCC_VERSION "\)[^"]*/\17.8.9/' source/include/powercc/version.h
	make -C source deb PREFIX=/elsewhere
	expect "the changes" "$(git -C source status --porcelain --ignored | xargs)" "M include/powercc/version.h !! build/"

	for package in powercc powercc-dkms powercc-opensm powercc-verbs; do
		expect "the version of $package" "$(dpkg-deb --field source/build/deb/"$package"_*.deb Version)" 7.8.9
		dpkg-deb --extract source/build/deb/"$package"_*.deb root
	done
	expect "the command's version" "$(root/usr/bin/powercc --version)" "powercc 7.8.9"
	# shellcheck source=/dev/null
	source root/usr/src/powercc-7.8.9/dkms.conf
	expect "the version in dkms.conf" "$PACKAGE_VERSION" 7.8.9
}

run_tests "$@"
