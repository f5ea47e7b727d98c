#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# powercc fabric, without a fabric.

# shellcheck source=selftests/lib.sh
source "$(dirname "$0")/../lib.sh"

readonly example=$top/Documentation/osmpowercc.conf

fabric() {
	"$top/build/selftests/powercc" fabric "$@"
}

test_table() {
	fabric table --link-speed 100G --entries 4 --min-rate 12.5G | diff - <(
		cat <<-'EOF'
			A 100G link: each entry has about 0.5000 of the previous one's rate.
			A BECN adds 1 to the index; a timer of 404 (414 us) takes 1 off.

			INDEX  ENTRY         Mbit/s  OF THE LINK
			    0  0:0        100000.00     100.000%
			    1  3:8         50000.00      50.000%
			    2  3:24        25000.00      25.000%
			    3  3:56        12500.00      12.500%
		EOF
	)
	expect "the default" "$(fabric table --link-speed hdr --json |
		jq -c '[(.entries | length), .entries[-1].rate_bps]')" "[128,781250000]"

	echo 'override { link_speed = QDR table = "0:0, 1:2" }' >config
	expect "a literal table" "$(fabric table --link-speed 40G --config config --json |
		jq -c '[.entries[].rate_bps]')" "[40000000000,20000000000]"
}

test_bad_command_lines() {
	expect_failure 2 "hotspots  rank" fabric
	expect_failure 2 "no command 'x'; see 'powercc fabric --help'" fabric x
	expect_failure 2 "needs --link-speed" fabric table
	expect_failure 2 "'99G' is not a link's speed" fabric table --link-speed 99G
	expect_failure 2 "--entries: '0' is not a whole number from 1 to 16320" fabric table --entries 0
	expect_failure 1 "min_rate is not below the link's 10G" fabric table --link-speed SDR --min-rate 10G
	expect_failure 2 "takes one FILE" fabric check
	expect_failure 2 "takes only options" fabric status x
	expect_failure 2 "--state: 'bad' is not in-sync, pending" fabric status --state bad
	expect_failure 2 "--type: 'host' is not ca or switch" fabric status --type host
	expect_failure 2 "takes at most one FILE" fabric diff a b
	expect_failure 2 "takes one FILE" fabric apply
	expect_failure 2 "ends in .svg, .png or .pdf" fabric map --output map.jpg
	expect_failure 2 "--top: 'all' is not a whole number" fabric hotspots --top all
}

test_config_errors_name_line_and_key() {
	local text message

	while IFS='|' read -r text message; do
		printf '# one\n// two\n%b\n' "$text" >config
		expect_failure 1 "config:$message" fabric check config
		mv stderr error
		expect_failure 1 "" fabric check --json config
		expect "the JSON" "powercc: $(jq -r 'select(.valid | not).error' stdout)" "$(<error)"
	done <<-'EOF'
		treshold = 3|3: no such option 'treshold'
		threshold 3|3: missing equal sign after option 'threshold'
		threshold =\nmarking_rate = 5|3: a setting has no value
		threshold = # later\n\noverride\n{ node_type = ca }|3: a setting has no value
		override { description =\nignore = true }|3: a setting has no value
		override { node_type = ca ccti_min = }|3: a setting has no value
		key =|3: a setting has no value
		key|4: premature end of file; the last setting has no value
		packet_size = 0x3fc1|3: packet_size: '0x3fc1' is not 0 to 255 units of 64 bytes, or a size
		ccti_timer = {0, 2}|3: ccti_timer: '2' is not N or SL:N
		num_hosts = 0|3: no such option 'num_hosts'; it is an option of Mellanox's manager
		threshold = -1|3: threshold: '-1' is not a whole number from 0 to 15
		threshold = 3\nthreshold = 4|4: threshold: already set in line 3
		period = 60|3: period: '60' is not a time from 100ms to 65535s, with ns, us, ms or s
		rtt = 2,5 us|3: a comma in a number
		switch_buffer_bytes = 131,072|3: a comma in a number
		switch_buffer_bytes = 128 KiB|3: switch_buffer_bytes: '128KiB' is not a whole number
		threshold = 10 %|3: threshold: '10%' is not a whole number
		key_lease = 300|3: key_lease: '300' is not 0, or a time from 1s to 65535s
		key = 0x1\nperiod = 200s|4: period: key_lease has to be 0 or at least twice
		service_levels = 0x000f|3: service_levels: '0x000f' is not a service level
		cc_cct 0:0|3: no such option 'cc_cct'; it belongs in opensm.conf
		ccti_timer = 0 150|3: ccti_timer: no such option '150'
		dry_run = true;|3: a setting ends without ';'
		rtt = 8\xc2\xb5s|3: a character that is not ASCII
		dry_run = maybe|3: dry_run: 'maybe' is not true or false
		port_control = 2|3: port_control: '2' is not qp or sl
		service_levels = {0, # first\n 16}|4: service_levels: '16' is not a service level
		service_levels = 0, 1|3: service_levels: unexpected token ','; a list needs { }
		ccti_timer = {1, 2}|3: ccti_timer: '2' is not N or SL:N
		ccti_min = 16:1|3: ccti_min: '16:1' is not
		table = {0:0, 4:1}|3: table: '4:1' is not SHIFT:MULTIPLIER
		table = "0:0,0:16384"|3: table: '0:16384' is not SHIFT:MULTIPLIER
		table = {0:0, default}|3: table: 'default' has to stand alone
		table = 0:0\ntable = 0:1|4: table: already set in line 3
		table = 0:0\nmin_rate = 1G|3: table: min_rate and table_entries are for a generated table
		victim_mask = 12|3: victim_mask: '12' is not 0x and up to 64 hex digits
		rollback = true\nrestore = true|4: restore: it cannot be true together with rollback
		guid = 0x1|3: guid: it belongs in an override
		override { threshold = 1 }|3: override: it needs node_type
		override { guid = {} node_type = ca }|3: guid: an empty list
		override { guid = 1234 }|3: guid: '1234' is not a GUID
		override { node_type = ca key = 0x1 }|3: key: it is for the whole fabric
		override { node_type = ca }\noverride\0174threshold = 5|4: a setting's name has no quotes
		""|3: a setting's name is expected
		key = ${KEY}|3: ${...} is not expanded
		override { description = node* }|3: a pattern with * needs quotes
		override { description = "node }\n|3: a quote is not closed
		override {\nnode_type = ca\n|3: a brace is not closed
		threshold = "\033[2J"|3: threshold: '?[2J' is not
		\0| not ASCII or UTF-8 text
	EOF
}

test_check_refuses_what_fits_no_ca() {
	local text message

	while IFS='|' read -r text message; do
		printf 'table_entries = 128\n%b\n' "$text" >config
		expect_failure 1 "config:$message" fabric check config
	done <<-'EOF'
		ccti_min = 200|2: ccti_min is 200, and the table ends at 127
		ccti_min = 3:128|2: ccti_min is 128
		ccti_min = 200\noverride { guid = 0x1 ignore = true }|2: ccti_min is 200
		ccti_min = 200\noverride { link_speed = QDR min_rate = 1G }|2: ccti_min is 200
		ccti_min = 200\noverride { node_type = switch ccti_min = 0 }|2: ccti_min is 200
		ccti_min = 2\noverride { guid = 0x1 table = "0:0 0:1" }|3: ccti_min is 2, and the table ends at 1
		override { link_speed = {SDR, QDR} min_rate = 40G }|2: min_rate is not below the link's 40G
	EOF

	while read -r text; do
		printf 'table_entries = 128\n%b\n' "$text" >config
		fabric check config
	done <<-'EOF'
		ccti_min = 127
		ccti_min = 3:200 service_levels = 0
		ccti_min = 200 rollback = true
		ccti_min = 200\noverride { node_type = ca table_entries = 256 }
		override { node_type = ca table_entries = 256 }\noverride { guid = 0x1 ccti_min = 200 }
	EOF
}

test_check_warns_of_unlikely_values() {
	local text message

	while IFS='|' read -r text message; do
		printf 'table_entries = 128\n%b\n' "$text" >config
		expect_failure 0 "config: line $message" fabric check config
		expect "the JSON" "powercc: config: $(fabric check --json config | jq -r '.warnings[]')" "$(<stderr)"
	done <<-'EOF'
		rtt = 10ms|2: rtt = 10ms is far from any real fabric's; expect 1us to 500us
		override { guid = 0x1\nccti_timer = {1, 3:60000} }|3: ccti_timer = 60000 is far
		switch_buffer_bytes = 4096|2: switch_buffer_bytes = 4096 is far
		threshold = 0|2: with threshold = 0, a switch never marks
		packet_size = 128|2: packet_size counts 64 bytes, and no packet is that large
		packet_size = 64|2: packet_size counts 64 bytes, so a switch marks only packets of about 4096 bytes; for 64 bytes, write 64B
		ccti_timer = {0, 3:0}|2: ccti_timer = SL:0 sets no timer
		ccti_increase = 0|2: with ccti_increase = 0, a CA never slows down
		ccti_min = 120|2: ccti_min keeps flows below half of their link
		ccti_min = 200\noverride { guid = 0x1 ccti_min = 0 }|2: ccti_min is 200, and the table ends at 127, unless
	EOF
	expect "the example's warnings" "$(fabric check --json "$example" | jq -c .warnings)" "[]"
}

test_no_error_shows_a_key() {
	local text

	while read -r text; do
		echo "$text" >config
		expect_failure 1 "config:" fabric check config
		expect_no_match -i 'cafe\|1234' stderr
	done <<-'EOF'
		key = 0xcafe1234cafe1234f
		key = cafe1234
		key = 12341234
		key = 0xdead cafe
		key 0xcafe1234
		key=0x1 0xcafe1234
		key:0xcafe1234
		key:cafe1234
		other_keys = {0x1 0xcafe1234}
		other_keys = {0x1, 0xcafe1234x}
		other_keys = "0x1;0xcafe1234"
	EOF
	echo "key = 0xcafe1234" >config
	expect_failure 1 "not a status file" fabric status --file config
	expect_no_match cafe stderr

	chmod 644 config
	expect "the warning" "$(fabric check --json config | jq -r .warning)" \
		"it holds a key, and anyone may read it"
	chmod 640 config
	expect "the result" "$(fabric check config 2>&1)" "config: valid"
}

test_configs_as_people_save_them() {
	local edit

	fabric table --link-speed 40G --config "$example" >clean
	fabric table --link-speed 40G >default
	expect_failure 1 "" cmp default clean
	while read -r edit; do
		sed -zE "$edit" "$example" >config
		fabric table --link-speed 40G --config config | cmp - clean || fail "after $edit"
	done <<-'EOF'
		s/\n/\r\n/g
		s/\n/\r/g
		s/^/\xef\xbb\xbf/
		s/.*/\U&/
		s/ = /=/g
		s/ /\t/g
		s/ /\xc2\xa0/g
		s/ = / = # see below\n/g
		s/\n/ # it's "a {note\n\n/g
		s/\n$//
	EOF
}

test_config_takes_a_space_before_a_unit() {
	local speeds

	echo 'rtt = 80us min_rate = 2.5G' >config
	fabric table --link-speed 40G --config config >clean
	for speeds in '40 G' '{100 G,40 Gbit/s}' '"100 G EDR, 40 Gb/s"'; do
		echo "rtt = 80 us override { link_speed = $speeds min_rate = 2.5 Gbit/s }" >config
		fabric table --link-speed 40G --config config | cmp - clean || fail "with $speeds"
	done
}

test_config_limits() {
	seq 49151 | awk 'BEGIN { print "override { guid = {" } { printf "0x%016x,\n", $1 }
		END { print "} threshold = 1 }" }' >config
	fabric check config

	seq 1024 | sed 's/.*/override { guid = 0x& }/' >config
	fabric check config
	echo "override { guid = 0x1 }" >>config
	expect_failure 1 "config:1025: override: more than 1024" fabric check config

	echo "table = {$(seq 0 16320 | sed 's/^/0:/' | paste -sd ,)}" >config
	expect_failure 1 "table: more than 16320 entries" fabric check config
	echo "other_keys = {$(seq 9 | sed 's/^/0x/' | paste -sd ,)}" >config
	expect_failure 1 "other_keys: more than 8 entries" fabric check config
	truncate -s 1T config
	expect_failure 1 "larger than 2097152 bytes" fabric check config
	expect_failure 1 "not a regular file" fabric check .
}

test_config_with_a_line_of_2_mb() {
	local start

	seq -f 0x%.0f 200000 | paste -sd , >guids
	printf "override { guid = '%s' }\n" "$(<guids)" >config
	"$top/build/powercc" fabric check config

	for start in '' 'rtt = ' "rtt = '" $'rtt = "\\'; do
		printf '\n%s%02000000d' "$start" 0 >config
		expect_failure 1 "config:2: a word is over 4096 bytes" fabric check config
	done
}

test_finding_the_status() {
	export OSM_CACHE_DIR=.
	expect_failure 1 "no status file in ." fabric status

	echo '{"version": 1, "written": 1, "state": "active", "ports": [{}, 3]}' >powercc-0x1.json
	expect "an old status" "$(fabric status --json 2>stderr | jq .stale)" true
	grep -q "s old; is OpenSM running?" stderr
	expect "its hotspots" "$(fabric hotspots --json | jq -c .)" '{"stale":true,"tightened":[],"ports":[],"flows":[]}'

	echo '{"version": 2, "ports": []}' >powercc-0x2.json
	expect_failure 1 "2 status files in ., such as powercc-0x1.json; choose one" fabric status
	expect_failure 1 "not a status file of version 1" fabric status --file powercc-0x2.json
}

readonly released_status=$top/selftests/released/4b6a213/status.json

# usage: chosen OPTION...
chosen() {
	fabric status --file "$released_status" --json "$@" | jq -r '[.ports[].description] | join(" ")'
}

test_status_groups_and_filters() {
	jq '.written = now | .ports |= [.[4] as $port | range(1000) | . as $n | $port | .description = "n\($n)"] +
		[.[3]]' "$released_status" >status
	fabric status --file status | sed -n 1,4p | diff - <(
		cat <<-'EOF'
			PORTS TYPE   SPEED  STATE        NODES                    DETAIL
			 1000 ca      200G  in sync      n0, n1, n2 and 997 more  100 entries, increase 3, timer 150; SL mask 0x8007; keyed
			    1 switch  200G  failing      leaf2                    CongestionKeyInfo does not read back as it was set; keyed

		EOF
	)
	expect "all lines" "$(fabric status --file status --all | grep -c '^0x')" 1001
	expect "a filter's lines" "$(fabric status --file status --node 'n1?' | grep -c '^0x')" 10

	expect "two states" "$(chosen --state failing --state ignored)" "leaf2 host6"
	expect "a type" "$(chosen --type switch --state in-sync)" "spine1 spine2 leaf1"
	expect "a pattern" "$(chosen --node 'HOST[12]')" "host1 host2"
	expect "a node's GUID" "$(chosen --node 0002:c903:0000:12d0)" host1
}

test_a_released_status_gives_a_map_but_no_diff() {
	expect_failure 0 "has only the links that were congested" fabric map --file "$released_status"
	grep 'label="port 5: 900"' stdout
	expect_failure 1 "from an older plugin" fabric diff --file "$released_status" "$example"
	expect_failure 1 "from an older plugin" fabric apply --file "$released_status" "$example"
}

test_a_damaged_status_gives_no_diff() {
	local snapshot

	for snapshot in 3 '{"CACongestionSetting":["0"]}' '{"CACongestionSetting":["zz"]}' \
		'{"CongestionKeyInfo":["",""]}' "{\"CongestionKeyInfo\":[\"$(printf %0400d 1)\"]}"; do
		jq ".config = { path: \"config\" } | .snapshots = [$snapshot]" "$released_status" >status
		expect_failure 1 "the status is damaged: snapshot 0" fabric diff --file status
	done
}

run_tests "$@"
