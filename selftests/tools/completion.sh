#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# Bash completion, typed into a real shell.

# shellcheck source=selftests/lib.sh
source "$(dirname "$0")/../lib.sh"

# usage: type_keys LINE KEYS
# Prints the words that the shell would then give the command, each in <>.
type_keys() {
	env -i PATH="$top/build:$PATH" INPUTRC=/dev/null HISTFILE= TERM=dumb bash --norc -i 2>screen <<-EOF
		source /usr/share/bash-completion/bash_completion
		_powercc_sysfs=$PWD/sysfs
		SYSFS_PATH=$PWD
		source '$top/dist/powercc.bash'
		$1$2$(printf '\001')printf '<%s>' $(printf '\005')
	EOF
}

# usage: expect_tab LINE WORD...
# After a tab, the line's last words are these.
expect_tab() {
	local line ending

	line=$(type_keys "$1" $'\t')
	printf -v ending '<%s>' "${@:2}"
	[[ $line == *"$ending" ]] || fail "'$1' became $line, which does not end in: ${*:2}"
}

# usage: offers LINE
offers() {
	type_keys "$1" $'\e*' | sed 's/[<>]\+/\n/g' | tail -n +"$(($(wc -w <<<"${1}x") + 1))" | grep . | LC_ALL=C sort | xargs
}

device() {
	mkdir -p "sysfs/$1/counters"
	touch "sysfs/$1"/{enable,line_rate_bps,profile}
}

test_completion_of_commands() {
	expect_tab 'powercc rep' powercc replay
	expect_tab 'powercc fabric hot' fabric hotspots
	expect_tab 'sudo powercc fabric t' fabric table
	expect "the commands" "$(offers 'powercc fabric ')" "apply check diff history hotspots map status table undo"
	expect_tab 'powercc nonsense f' nonsense f
}

test_completion_of_options() {
	expect "the options" "$(offers 'powercc fabric hotspots -')" "--file --help --json --top"
	expect_tab 'powercc fabric status --state fa' --state failing
	expect_tab 'powercc run --any' --any-provider
	expect_tab 'powercc run ds' dscp=
	expect_tab 'powercc run we' weight=
	expect_tab 'powercc replay --line' --line-rate
	expect_tab 'powercc replay --profile e' --profile evolved
	expect_tab 'powercc replay --profile=o' --profile=original
}

test_completion_of_the_device_to_test() {
	mkdir -p class/infiniband/mlx5_0
	expect_tab 'powercc doctor --test m' --test mlx5_0
	expect_tab 'powercc doctor --test mlx5_0 --part fl' --part flushes
}

test_completion_of_files() {
	touch acks.csv
	expect_tab 'powercc replay --line-rate 1G ac' acks.csv
	expect_tab 'powercc run --summary-file ac' acks.csv
	expect_tab 'powercc fabric status --file ac' acks.csv
	expect_tab 'powercc fabric status --file=ac' --file=acks.csv
	expect_tab 'powercc fabric status ac' ac
	expect_tab 'powercc fabric diff ac' acks.csv
	expect_tab 'powercc fabric apply --only host1 ac' acks.csv
	expect_tab 'powercc fabric map --output ac' acks.csv
	expect_tab 'powercc replay --line-rate ac' ac
}

test_completion_of_devices_and_settings() {
	expect_tab 'powercc show r' show r
	device rxe0
	device rxe1
	install -m 444 /dev/null sysfs/rxe1/read_only
	touch sysfs/rxe1/window
	expect "the devices" "$(offers 'powercc show ')" "rxe0 rxe1"
	expect "the devices" "$(offers 'powercc apply --device ')" "rxe0 rxe1"
	expect "the settings" "$(offers 'powercc set rxe1 ')" "enable= line_rate_bps= profile= window="
	expect "the settings" "$(offers 'powercc set rxe0 enable=1 ')" "enable= line_rate_bps= profile="
	expect_tab $'powercc set rxe0 li\t5G pr' rxe0 line_rate_bps=5G profile=
	expect_tab 'powercc set rxe0 profile=e' profile=evolved
	expect "all devices' settings" "$(offers 'powercc set --all ')" "enable= line_rate_bps= profile= window="
	expect_tab 'powercc set --all profile=e' profile=evolved
	expect_tab 'powercc apply --di' --diff
	expect "a QP's settings" "$(offers 'powercc set rxe0 --qp 17 ')" "cap_bps= exempt= profile= weight="
	expect "a service's settings" "$(offers 'powercc set rxe0 --service 4420 ')" "cap_bps= exempt= profile= weight="
	expect "a rule's settings" "$(offers 'powercc rule add rxe0 ')" "cap_bps= dscp= exempt= profile= to= weight="
}

test_completion_keeps_odd_names_as_text() {
	local name

	# shellcheck disable=SC2016
	for name in 'a b' 'b$(touch ran)' "d'\";touch ran" 'e*' $'f\ntouch ran' 'g:=h' "h\\"; do
		device "$name"
		expect_tab "powercc set ${name:0:1}"$'\t'en set "$name" enable=
	done
	# Bash takes even a quoted backtick for the start of a command, and completes nothing after it.
	device $'c\x60touch ran\x60'
	expect_tab 'powercc set c' set $'c\x60touch ran\x60'
	expect_tab 'powercc set g:' set g:=h
	expect_tab "powercc set 'a b' en" enable=
	[[ ! -e ran ]]
}

run_tests "$@"
