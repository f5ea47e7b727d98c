# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# shellcheck shell=bash
# For the suites that compare this build with a release. Source the suite's own library first.

readonly released=${top:?}/selftests/released
readonly samples=$released/0.1.0

# usage: keep FILE...
# Saves what this build gave. The samples of a release are copies of these files.
keep() {
	local directory=$top/build/selftests/released

	[[ ! -e /run/job/settings ]] || directory=/run/out
	mkdir -p "$directory"
	cp "$@" "$directory"
}

# usage: expect_subset WANTED ACTUAL
# Each line of the first file, comments aside, is in the second. Neither may be empty.
expect_subset() {
	local wanted missing

	wanted=$(sed '/^#/d; /^$/d' "$1")
	[[ $wanted ]] || fail "$1 is empty"
	[[ -s $2 ]] || fail "$2 is empty"
	missing=$(awk 'NR == FNR { has[$0]; next } !($0 in has)' "$2" - <<<"$wanted") ||
		fail "cannot compare $2 with $1"
	[[ -z $missing ]] || fail "$2 lacks these lines of ${1#"$top"/}:"$'\n'"$missing"
}

# usage: expect_released FILE...
# Each has all the lines of the sample with its name, and may have more.
expect_released() {
	local file

	keep "$@"
	for file; do
		# An integer is also a number, and a field that was null may have any type.
		[[ $file != *.fields ]] || sed -i 'p; s/ integer$/ number/p; s/ [a-z]*$/ null/' "$file"
		expect_subset "$samples/$file" "$file"
	done
}

# usage: json_fields FILE...
json_fields() {
	/usr/bin/python3 -BS "$released/json_fields.py" "$@"
}

# usage: json_values FILE|-
# Prints the path and the value of each scalar.
json_values() {
	jq -r 'tostream | select(length == 2 and (.[1] | type | IN("array", "object") | not)) |
		"\(.[0] | join(".")) \(.[1] | tojson)"' "$1"
}

# usage: metric_names FILE
# Prints the type and the labels of each Prometheus metric.
metric_names() {
	awk '$2 == "TYPE" { print $3, "type", $4 }
		/^[a-z]/ {
			gsub(/"([^"\\]|\\.)*"/, "")
			count = split($1, words, /[{},=]+/)
			print words[1]
			for (i = 2; i < count; i++)
				print words[1], "label", words[i]
		}' "$1" | LC_ALL=C sort -u
}

# usage: columns FILE NAME,...
# Prints these columns of a CSV file, wherever it has them. Fails if one is missing.
columns() {
	awk -F , -v names="$2" '
		NR == 1 {
			count = split(names, wanted)
			for (i = 1; i <= NF; i++)
				place[$i] = i
		}
		{
			for (i = 1; i <= count; i++) {
				if (!(wanted[i] in place))
					exit 1
				printf "%s%s", $place[wanted[i]], i < count ? "," : "\n"
			}
		}
		END { if (NR < 2) exit 1 }' "$1" || fail "$1 has no rows, or not all of $2"
}
