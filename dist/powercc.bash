# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# shellcheck shell=bash
# Completion for powercc(8). Commands, options and operands come from --help, devices and settings
# from sysfs.

: "${_powercc_sysfs:=/sys/kernel/powercc}"

# usage: _powercc_offer PREFIX WORD...
# Not compgen -W, which would run a $(...) in a device's name.
_powercc_offer() {
	local word quoted

	for word in "${@:2}"; do
		printf -v quoted %s%q "$1" "$word"
		# Our escaping would not work inside a quote that the user has left open.
		if [[ $quoted == "$cur"* || ($1$word == "$cur"* && $cur != *[\'\"]*) ]]; then
			COMPREPLY+=("$quoted")
		fi
	done
}

# "doctor --test" takes any RDMA device, and the rest those of the module.
_powercc_devices() {
	local dir parent=$_powercc_sysfs

	[[ ${words[1]} != doctor ]] || parent=${SYSFS_PATH:-/sys}/class/infiniband
	for dir in "$parent"/*; do
		[[ ! -d $dir ]] || _powercc_offer "$1" "${dir##*/}"
	done
}

# usage: _powercc_device_settings DEVICE_AS_TYPED
# With an empty name, it offers those of all devices.
_powercc_device_settings() {
	local dir name file

	for dir in "$_powercc_sysfs"/*; do
		name=${dir##*/}
		[[ ! $1 || $1 == "$(printf %q "$name")" || ${1//[\'\"]/} == "$name" ]] || continue
		# Test the mode, not access: "sudo powercc" is completed without root's rights.
		while IFS= read -r file; do
			_powercc_offer "" "$file="
		done < <(find "$dir" -maxdepth 1 -type f -perm -u=w -printf '%f\n')
	done
}

# usage: _powercc_setting DEVICE_AS_TYPED
# A QP or a rule has no directory, so its settings come from the help, as all values do.
_powercc_setting() {
	local setting settings text=$help

	[[ ! " ${words[*]}" =~ \ --(qp|service) ]] || text=${help#*For a QP:}
	mapfile -t settings < <(sed '/^Example/,$d' <<<"$text" | grep -oP '(^  |\[)\K[a-z_]+=[^] ]+')

	if [[ $cur != *=* && $text == *"For a device:"* ]]; then
		_powercc_device_settings "$1"
	elif [[ $cur != *=* ]]; then
		_powercc_offer "" "${settings[@]/=*/=}"
	else
		for setting in "${settings[@]}"; do
			[[ $cur != "${setting%%=*}="* ]] || _powercc_value "${setting%%=*}=" "${setting#*=}"
		done
	fi
}

# usage: _powercc_value PREFIX PLACEHOLDER
_powercc_value() {
	local choices

	case $2 in
	DEVICE)
		_powercc_devices "$1"
		;;
	FILE | PICTURE)
		compopt -o default
		;;
	[a-z0-9]*)
		IFS='|' read -ra choices <<<"$2"
		_powercc_offer "$1" "${choices[@]}"
		;;
	esac
}

# Descends through the words that name commands. Sets help, and first to the next word's index.
_powercc_find_command() {
	local program=${words[0]/#\~\//$HOME/} path=()

	for ((first = 1; ; first++)); do
		help=$("$program" "${path[@]}" --help 2>/dev/null) || return
		commands=()
		[[ ${help%%$'\n'*} == *" COMMAND"* ]] || return 0
		mapfile -t commands < <(sed -n '/^Example/q; s/^  \([a-z][-a-z]*\) .*/\1/p' <<<"$help")
		((first < cword)) || return 0
		[[ " ${commands[*]} " == *" ${words[first]} "* ]] || return
		path+=("${words[first]}")
	done
}

# Sets options[NAME] to the placeholder of the option's value, if it takes one.
_powercc_read_options() {
	local line pattern='^ +((-[[:alnum:]]), )?(--[-a-z0-9]+)([ =]([^ ]+))?'

	options[--help]=
	while IFS= read -r line && [[ $line != Example* ]]; do
		[[ $line =~ $pattern ]] || continue
		options[${BASH_REMATCH[3]}]=${BASH_REMATCH[5]}
		[[ ! ${BASH_REMATCH[2]} ]] || options[${BASH_REMATCH[2]}]=${BASH_REMATCH[5]}
	done <<<"$help"
}

# usage: _powercc_takes_value WORD
_powercc_takes_value() {
	[[ $1 =~ ^-[-[:alnum:]]+$ && ${options[$1]-} ]]
}

_powercc_operand() {
	local usage word skip=false given=() placeholders=()

	for word in "${words[@]:first:cword-first}"; do
		if $skip; then
			skip=false
		elif _powercc_takes_value "$word"; then
			skip=true
		elif [[ $word != -* ]]; then
			given+=("$word")
		fi
	done

	# A command may have a second form, for --all, which takes the place of its DEVICE.
	if [[ " ${words[*]} " == *" --all "* && $help == *" or: "* ]]; then
		given=("" "${given[@]}")
	fi

	read -ra usage <<<"${help//[][]/}"
	for word in "${usage[@]:first+1}"; do
		if $skip; then
			skip=false
		elif _powercc_takes_value "$word"; then
			skip=true
		elif [[ $word != -* && $word != OPTION... && $word != '|' ]]; then
			placeholders+=("$word")
		fi
	done

	word=${placeholders[${#given[@]}]-}
	[[ $word || ${placeholders[*]} != *... ]] || word=${placeholders[-1]}
	if [[ $word == *=* ]]; then
		_powercc_setting "${given[0]-}"
	else
		_powercc_value "" "${word%...}"
	fi
}

_powercc() {
	local cur prev words cword help first commands
	local -A options=()

	_init_completion -n =: || return
	_powercc_find_command || return 0
	_powercc_read_options

	if _powercc_takes_value "$prev"; then
		_powercc_value "" "${options[$prev]}"
	elif [[ $cur == --*=* ]]; then
		! _powercc_takes_value "${cur%%=*}" || _powercc_value "${cur%%=*}=" "${options[${cur%%=*}]}"
	elif [[ $cur == -* ]]; then
		_powercc_offer "" "${!options[@]}"
	elif ((${#commands[@]})); then
		_powercc_offer "" "${commands[@]}"
	else
		_powercc_operand
	fi

	[[ ${COMPREPLY[0]-} != *= ]] || compopt -o nospace
	# Readline replaces only $2, which starts after the last = or : in the word.
	COMPREPLY=("${COMPREPLY[@]#"${cur%"$2"}"}")
}

complete -F _powercc powercc
