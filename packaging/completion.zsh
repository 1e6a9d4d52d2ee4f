#compdef drover
# Subcommands come from the help, and zsh reads the options from it too.
if ((CURRENT == 2)); then
  local -a subcommands
  subcommands=(${(f)"$($words[1] --help | sed -n 's/^  \([a-z][a-z-]*\)  *\(.*\)/\1:\2/p')"})
  _describe subcommand subcommands
elif [[ $PREFIX == -* ]]; then
  compadd -- ${(f)"$($words[1] help $words[2] 2>/dev/null | grep -o -- '--[a-z][a-z-]*')"}
else
  _files
fi
