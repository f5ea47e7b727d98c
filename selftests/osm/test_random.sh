#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# Random applies, stages, undos, kills and takeovers. After each, stock ibccquery has to read what the
# preview said, and nothing else. SEEDS and STEPS ask for more.

# shellcheck source=selftests/osm/lib.sh
source "$(dirname "$0")/lib.sh"

# On a terminal, "apply" would ask.
exec </dev/null

readonly nodes=(spine1 leaf1 leaf2 host{1..4}) keys=(0x1111 0x2222)

# usage: pick CHOICE...
# Sets picked. Bash's own generator differs between versions, and in subshells.
pick() {
	random=$(((random * 1103515245 + 12345) % 2147483648))
	picked=${*:random / 65536 % $# + 1:1}
}

# usage: write_config FILE [MODE...]
write_config() {
	local choices words

	(umask 077 && echo "other_keys = {${keys[0]}, ${keys[1]}}" >"$1")
	while IFS='|' read -ra choices; do
		pick "" "${choices[@]}"
		echo "$picked" >>"$1"
	done <<-EOF
		threshold = 3|threshold = 9|threshold = 0
		marking_rate = 5|marking_rate = 40
		ccti_timer = 20|ccti_timer = {75, 1:30}
		table_entries = 50|table_entries = 100
		service_levels = 1-2|port_control = sl
		key = ${keys[0]}|key = ${keys[1]}|key = 0
		override { link_speed = QDR threshold = 12 }|override { description = host2 ccti_min = 1 }
	EOF
	words=("" "" "" "${@:2}")
	pick "${words[@]}"
	echo "$picked" >>"$1"
}

# Prints GUID, field, index and value.
read_fabric() {
	local node key operation operations with_valid=1

	dump_ports >dump
	for node in "${nodes[@]}"; do
		key=0x$(awk -v guid="$(guid "$node")" '$2 "" == guid && $3 == "key" { print substr($4 "0000000000000000", 1, 16) }' dump)
		echo "$(guid "$node") key - $((key))"
		operations=(SS SP)
		[[ $node != host* ]] || operations=(CS CT)
		for operation in "${operations[@]}"; do
			read_attribute "$node" "$operation"
		done
	done
}

# usage: expect_preview PREVIEW
# The file "old" has what the ports held when it was made, and gets what they hold now.
expect_preview() {
	read_fabric >now
	jq -r 'select(.errors == []).changes[] | select(.when == "now") | .ports[] as $guid |
		(.service_levels // .switch_ports // ["-"])[] as $index |
		"\($guid) \(.field) \($index) \(.old) \(.new)"' "$1" >predicted
	awk '
		# A port of a switch follows the switch unless it has a valid setting of its own.
		function follows(file, name, part) {
			split(name, part, " ")
			return part[2] ~ /^(threshold|packet_size|marking_rate)$/ &&
				values[file, part[1] " valid " part[3]] == "0" ? part[1] " " part[2] " -" : name
		}
		{ name = $1 " " $2 " " $3 }
		FILENAME == "predicted" { said[name] = $4; promised[name] = $5; next }
		{ values[FILENAME, name] = $4 "" }
		FILENAME == "old" && $2 != "valid" { names[name] }
		END {
			for (name in names) {
				before = values["old", follows("old", name)]
				after = values["now", follows("now", name)]
				if (name ~ / key /) {
					after = after == "0" ? "none" : before == "0" || after == before ? "set" : "another"
					before = before == "0" ? "none" : "set"
				}
				change = name in said ? name : follows("old", name)
				if (change in said ? said[change] != before || promised[change] != after : before != after)
					print name ": " before " -> " after ", and the preview had " said[change] " -> " promised[change]
			}
		}' predicted old now | sort >untrue
	[[ ! -s untrue ]] || fail "$(head -n 8 untrue)"
	changes=$((changes + $(wc -l <predicted)))
	mv now old
}

expect_no_change() {
	echo '{"errors": [], "changes": []}' >nothing
	expect_preview nothing
}

# usage: change SUBCOMMAND ARGUMENT...
# Only an error in its preview may stop it.
change() {
	local result=0

	powercc fabric "$@" --json >preview || result=$?
	expect "whether '$*' has failed" $((result != 0 && result != 3)) "$(jq '.errors | if . == [] then 0 else 1 end' preview)"
}

await_master() {
	await '.state == "active" and .passes > 0 and (.sweep_pending | not) and .summary.failing == 0'
}

start() {
	start_plugin "sm_priority $priority" "sminfo_polling_timeout 200"
}

step_apply() {
	write_config new "restore = true" "rollback = true" "dry_run = true"
	change apply new
	expect_preview preview
}

step_stage() {
	write_config new "restore = true" "rollback = true"
	pick leaf1 'leaf*' 'host[12]' host3 '*1'
	change apply --only "$picked" new
	expect_preview preview
}

# A key stays unless the earlier config has one. And some configs leave ports as they find them.
step_undo() {
	local exact

	exact=$(status '[.ports[] | select(.state != "in sync" or .dry_run or (.reason // "" | test("restored|saved|rolled")))] | length')
	grep -Ev ' (key|valid) ' old >earlier
	pick stage apply
	"step_$picked"
	status_has '.config.number > 1' || return 0
	cp preview applied
	change undo
	expect_preview preview
	if ((!exact)) && jq -e '.installed and .summary.now > 0' applied >/dev/null; then
		grep -Ev ' (key|valid) ' old | diff earlier -
	fi
}

step_edit_and_sweep() {
	local sweeps

	sweeps=$(status .sweeps)
	cp -p "$sm/osmpowercc.conf" kept
	write_config "$sm/osmpowercc.conf"
	sim 'Unlink "host4"'
	await ".sweeps > $sweeps and (.ports | length) == 6"
	sim 'ReLink "host4"'
	await '.ports | length == 7'
	await_master
	cp -p kept "$sm/osmpowercc.conf"
	expect_no_change
}

step_kill() {
	kill_opensm
	start
	await_master
	expect_no_change
}

has_journal_lines() {
	local lines

	lines=$(wc -l <journal) && ((lines >= $1))
}

step_kill_in_an_apply() {
	local lines applier

	write_config new
	powercc fabric diff --json new >preview
	lines=$(wc -l <journal)
	pick 1 15 30
	powercc fabric apply new &>/dev/null || true &
	applier=$!
	eventually cmp -s new "$sm/osmpowercc.conf"
	eventually has_journal_lines $((lines + picked))
	kill_opensm
	wait $applier
	start
	await_master
	expect_preview preview
}

# The standby has its own config. Its preview has to come true once that is applied, and not before.
step_takeover() {
	local master=$sm

	((priority > 0)) || return 0
	[[ $sm == host1 ]] && sm=host2 || sm=host1
	priority=$((priority - 1))
	mkdir -p "$sm"
	write_config "$sm/osmpowercc.conf"
	start
	await '.state == "standby" and .passes > 0'
	powercc fabric diff --json >standbys
	awk '$3 ~ /^(switch|ca)$/ && $4 ~ /[1-9a-f]/ { print $2 }' dump >with_settings

	sm=$master kill_opensm
	await_master
	read_fabric >now
	diff <(matches -Ff with_settings old) <(matches -Ff with_settings now)
	change apply "$sm/osmpowercc.conf"
	expect_preview standbys
}

# usage: run_steps SEED
run_steps() {
	local random=$1 priority=15 changes=0 picked step steps=()

	sm=host1
	start_sim 4 2 1
	agent leaf2 forgets 1
	configure "# No settings"
	start
	await_sync
	read_fabric >old

	# Each kind once, and then any.
	for ((step = 0; step < ${STEPS:-16}; step++)); do
		((step)) || steps=(stage undo kill_in_an_apply takeover apply edit_and_sweep kill)
		pick apply apply stage stage stage undo undo kill kill_in_an_apply takeover
		echo "seed $1, step $step: ${steps[step]:=$picked}"
		"step_${steps[step]}"
	done
	expect_between "the changes that were checked" "$changes" 100 1000000
}

for seed in ${SEEDS:-1 2}; do
	eval "test_every_preview_comes_true_$seed() { run_steps $seed; }"
done

run_tests "$@"
