# Gives a shell Lmod's commands without starting Lmod, which their first use does. Drover names
# this file in $DROVER_MODULES and $BASH_ENV, and the folder of Lmod's own in $DROVER_LMOD.
# shellcheck shell=sh

# Lmod's start-up file is not written for `set -eu`.
drover_start_lmod() {
    drover_init=$DROVER_LMOD/${BASH_VERSION:+ba}${ZSH_VERSION:+z}sh
    # Lmod's profile also sets the module path that a login would have.
    if [ -z "${MODULEPATH-}" ] && [ -r "$DROVER_LMOD/profile" ]; then
        drover_init=$DROVER_LMOD/profile
    fi
    if [ ! -r "$drover_init" ]; then
        echo "drover: there is no module command, since $drover_init cannot be read" >&2
        return 1
    fi
    drover_flags=$-
    set +eu
    unset -f module ml
    # shellcheck source=/dev/null
    . "$drover_init"
    case $drover_flags in *e*) set -e ;; esac
    case $drover_flags in *u*) set -u ;; esac
    unset drover_init drover_flags
}

# Takes the names of modules as one word, and then a command.
drover_load_and_run() {
    # shellcheck disable=SC2086
    if ! { drover_start_lmod && module load $1; }; then
        echo "drover: cannot load the modules of the software stack $DROVER_STACK: $1" >&2
        exit 1
    fi
    shift
    # As without a stack: the working directory comes last, and a missing program gives 2.
    if ! command -v -- "$1" >/dev/null; then
        [ ! -f "./$1" ] || { drover_program=./$1 && shift && exec "$drover_program" "$@"; }
        [ -e "$1" ] || { echo "drover: execve(): $1: No such file or directory" >&2 && exit 2; }
    fi
    exec "$@"
}

if ! command -v module >/dev/null; then
    module() { drover_start_lmod && module "$@"; }
    ml() { drover_start_lmod && ml "$@"; }
fi
