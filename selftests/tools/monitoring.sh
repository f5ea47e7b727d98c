#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# The alert rules and the dashboard. selftests/kmod/totals.sh and run_commands.sh check the names
# of their metrics.
# shellcheck source=selftests/lib.sh
source "$(dirname "$0")/../lib.sh"

readonly promtool=$top/build/prometheus/promtool alerts=$top/dist/powercc-alerts.yml
readonly cases=$top/selftests/tools/alerts.yml dashboard=$top/dist/powercc-dashboard.json

test_each_alert_fires_only_when_it_should() {
	"$promtool" check rules --lint-fatal "$alerts"
	"$promtool" test rules "$cases"
	expect "the alerts that have a case" "$(grep -oP '\bPowercc\w+' "$cases" | sort -u)" \
		"$(grep -oP 'alert: \K\w+' "$alerts" | sort)"
}

# JSON is YAML, and promtool parses the expression of each recording rule.
test_dashboard_queries_are_valid() {
	jq '{groups: [{name: "dashboard", rules: [.panels[] | .id as $id | .targets[] |
		{record: "panel:\($id):\(.refId)", expr}]}]}' "$dashboard" >rules.yml
	"$promtool" check rules --lint-fatal rules.yml | tee said
	grep -E 'SUCCESS: [1-9][0-9] rules' said
	expect "the variables in use" "$(grep -oP '\$\{?\K[a-z]+' "$dashboard" | sort -u)" \
		"$(jq -r '.templating.list[].name' "$dashboard" | sort)"
}

run_tests "$@"
