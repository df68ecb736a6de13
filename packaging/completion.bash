#!/usr/bin/env bash
# Bash completion for rankscope's programs. Commands, options and choices come from their own --help.

_rankscope_complete() {
  local program=${1/#\~/$HOME} word=$2 previous=$3 command=() pick candidate
  [[ $previous == = ]] && previous=${COMP_WORDS[COMP_CWORD - 2]}
  [[ ${program##*/} == rankscope ]] && ((COMP_CWORD > 1)) && command=("${COMP_WORDS[1]}")

  # shellcheck disable=SC2016 # These are awk programs.
  if [[ ${program##*/} == rankscope && $word != -* ]] && ((COMP_CWORD == 1)); then
    pick='/^Commands:/, /^$/ { if (/^ /) print $1 }'
  elif [[ $word == -* ]]; then
    pick='BEGIN { print "--help" } /^  -/ && match($0, /--[a-z0-9-]+/) { print substr($0, RSTART, RLENGTH) }'
  else
    pick='/^  -/ && $1 == option && $2 ~ /^[a-z0-9|-]+$/ && gsub(/\|/, "\n", $2) { print $2 }'
  fi

  COMPREPLY=()
  while read -r candidate; do
    [[ $candidate == "$word"* ]] && COMPREPLY+=("$candidate")
  done < <("$program" "${command[@]}" --help 2>/dev/null | awk -v option="$previous" "$pick")
  return 0
}

complete -o default -F _rankscope_complete rankscope rankscope-server rankscope-synth
