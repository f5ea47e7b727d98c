# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# shellcheck shell=bash
# For the suites that open what earlier releases stored. Source the suite's own library first.

readonly released=${top:?}/selftests/released
readonly samples=$released/4b6a213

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

	for file; do
		expect_subset "$samples/$file" "$file"
	done
}

# usage: json_values FILE|-
# Prints the path and the value of each scalar.
json_values() {
	jq -r 'tostream | select(length == 2 and (.[1] | type | IN("array", "object") | not)) |
		"\(.[0] | join(".")) \(.[1] | tojson)"' "$1"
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
