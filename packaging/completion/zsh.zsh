#!/bin/zsh

# _sear_describe COMMAND sets subcommands (for _describe), flags (for _arguments) and rest (a KIND).

# Usage: _sear_value KIND
_sear_value() {
	local -a events
	case $1 in
	file) _files ;;
	folder) _files -/ ;;
	user) _users ;;
	pid) _sequence _pids ;;
	event)
		events=(${(f)"$(${~program} list --no-desc hw sw cache pmu tracepoint 2>/dev/null |
			awk '/^  [^ ]/ { print $1 }')"})
		compset -P '*,'
		compadd -a events
		;;
	*\|*) compadd -- ${(s:|:)1} ;;
	*) return 1 ;;
	esac
}

_sear() {
	local program=$words[1] name= rest
	local -a subcommands flags
	_sear_describe ''
	subcommands+=('help:explain a command' 'version:print the version')
	while ((CURRENT > 2 && ${${(@)subcommands%%:*}[(Ie)$words[2]]})); do
		if [[ $words[2] != help ]]; then
			name=${name:+$name }$words[2]
			subcommands=()
			_sear_describe $name
		fi
		shift words
		((CURRENT--))
	done
	((CURRENT == 2 && $#subcommands)) && [[ $PREFIX != -* ]] && _describe command subcommands && return
	if [[ $rest == command ]]; then
		_arguments -s -S : $flags '(-)1:command:_command_names -e' '*::argument:_normal'
	else
		_arguments -s -S : $flags "*:argument:{_sear_value $rest}"
	fi
}

_sear "$@"
