#!/bin/bash

# _sear_describe COMMAND sets subcommands, flags (FLAG or FLAG=KIND) and rest (a KIND).

_sear_events() {
	"${COMP_WORDS[0]/#\~/$HOME}" list --no-desc hw sw cache pmu tracepoint 2>/dev/null | awk '/^  [^ ]/ { print $1 }'
}

# Usage: _sear_offer TYPED WORD...; the words are never expanded.
_sear_offer() {
	local word
	for word in "${@:2}"; do
		[[ $word != "$1"* ]] || COMPREPLY+=("$word")
	done
}

# Usage: _sear_value KIND TYPED
_sear_value() {
	local found=() item=${2##*,}
	case $1 in
	file) compopt -o default ;;
	folder) compopt -o dirnames ;;
	user) mapfile -t COMPREPLY < <(compgen -u -- "$2") ;;
	command)
		compopt -o filenames
		mapfile -t COMPREPLY < <(compgen -c -- "$2")
		;;
	pid) mapfile -t found < <(cd /proc && compgen -G '[0-9]*') ;;
	event) mapfile -t found < <(_sear_events) ;;
	*\|*) IFS='|' read -ra found <<<"$1" ;;
	esac
	_sear_offer "$item" "${found[@]}"
	COMPREPLY=("${COMPREPLY[@]/#/"${2%"$item"}"}")
	# Readline replaces only what follows a colon.
	[[ $2 != *:* || $COMP_WORDBREAKS != *:* ]] || COMPREPLY=("${COMPREPLY[@]#"${2%:*}:"}")
}

# Prints the KIND of a flag that takes a value.
_sear_kind() {
	local flag
	for flag in "${flags[@]}"; do
		[[ $flag != "$1="* ]] || echo "${flag#*=}"
	done
}

_sear() {
	local subcommands flags rest name='' kind='' words word line=${COMP_LINE:0:COMP_POINT}
	COMPREPLY=()
	# COMP_WORDS is also split at = and :, which are parts of flags and events.
	read -ra words <<<"$line"
	[[ $line != *' ' ]] || words+=('')
	_sear_describe ''
	subcommands+=(help version)
	for word in "${words[@]:1:${#words[@]}-2}"; do
		if [[ $kind ]]; then
			kind=
		elif [[ $word == -- ]]; then
			subcommands=() flags=()
		elif [[ $word == -* ]]; then
			kind=$(_sear_kind "$word")
		elif [[ -z $name && $word == help ]]; then
			continue
		elif [[ " ${subcommands[*]} " == *" $word "* ]]; then
			name=${name:+$name }$word
			subcommands=()
			_sear_describe "$name"
		elif [[ $rest == command ]]; then
			subcommands=() flags=() rest=file
		fi
	done
	word=${words[-1]}
	if [[ $kind ]]; then
		_sear_value "$kind" "$word"
	elif [[ $word == --*=* ]]; then
		_sear_value "$(_sear_kind "${word%%=*}")" "${word#*=}"
	elif [[ $word == -* ]]; then
		_sear_offer "$word" "${flags[@]%%=*}"
	else
		_sear_offer "$word" "${subcommands[@]}"
		[[ ${#COMPREPLY[@]} != 0 ]] || _sear_value "$rest" "$word"
	fi
}

complete -F _sear sear
