# shellcheck shell=bash
# Completes subcommands and long options from the commands' own help, and so is never out of date.

_drover_verbs() { "$@" --help 2>/dev/null </dev/null | sed -n 's/^  \([a-z][a-z-]*\)  .*/\1/p'; }

_drover() {
  local typed=${COMP_WORDS[COMP_CWORD]} words=("${COMP_WORDS[0]}") word choices=
  # Only words that the help lists are passed on, so that nothing but the help is ever run.
  if [[ ${words[0]##*/} == drover ]]; then
    choices=$(_drover_verbs "${words[@]}")
    for word in "${COMP_WORDS[@]:1:COMP_CWORD-1}"; do
      grep -qxF -- "$word" <<<"$choices" || { choices= && break; }
      words+=("$word")
      choices=$(_drover_verbs "${words[@]}")
    done
  fi
  [[ $typed != -* ]] ||
    choices=$("${words[@]}" --help 2>/dev/null </dev/null | sed -n 's/^ *\(-., \)\{0,1\}\(--\{0,1\}[a-zA-Z][a-zA-Z_-]*\).*/\2/p')
  mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$typed")
}

complete -o default -F _drover drover
