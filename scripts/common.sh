# shellcheck shell=bash
# Sourced by the other scripts: enters the checkout, and offers set_up and build_in.
set -euo pipefail
cd "$(dirname "$(realpath "${BASH_SOURCE[0]}")")/.."

# Debian's own Python is the one that sees Debian's pytest, flake8 and mypy.
export PYTHON=/usr/bin/python3

declare -A packages=(
  [build]="gcc libc6-dev cmake ninja-build pkg-config protobuf-c-compiler libcsv-dev libevent-dev
    libarchive-dev libglib2.0-dev libhwloc-dev libjansson-dev libpam0g-dev libpmix-dev
    libprotobuf-c-dev libsqlite3-dev libssl-dev libutf8proc-dev libxau-dev libxxhash-dev
    liblz4-dev libpq-dev libwslay-dev libyaml-dev tzdata zlib1g-dev"
  [lint]="libmpich-dev libpmi2-0-dev
    binutils clang-format clang-tidy flake8 libcmocka-dev mypy python3 shellcheck"
  [test]="e2fsprogs xfsprogs
    curl openssl
    chromium man-db
    busybox-static lmod postgresql
    libpam-wrapper
    fuse3 moosefs-chunkserver moosefs-client moosefs-master restic
    libmpich-dev libopenmpi-dev libpmi2-0-dev mpich openmpi-bin
    munge slurm-wlm
    jupyter-notebook tigervnc-standalone-server xterm
    iproute2 libcmocka-dev mount passwd procps python3 python3-pytest python3-pytest-xdist
    python3-jsonschema python3-pytest-timeout python3-websocket
    openssh-client openssh-server openssl rclone strace util-linux x11-apps x11-utils xauth xvfb"
  [clients]="python3 python3-pytest python3-pytest-xdist r-cran-batchtools snakemake"
  [fuzz]="clang libclang-rt-dev libcmocka-dev"
  [guest]="busybox-static cpio e2fsprogs qemu-system-x86 xfsprogs"
  [postgres]="iproute2 postgresql util-linux"
  [deb]="dpkg-dev file"
  [rpm]="rpm"
  [install]="debootstrap git"
  [node]="nodejs"
  [npm]="npm"
  [bench]="python3"
  [unit]="libcmocka-dev"
  [coverage]="gcovr"
  [load]="chromium wrk"
  [slurm]="mariadb-server munge slurm-wlm slurmdbd"
)

# What builds Drover on Rocky Linux 9 and its kin, from their base, CRB and EPEL repositories. Those
# have no wslay, and a PMIx and a libpq that are too old.
# shellcheck disable=SC2034
declare -A dnf_packages=(
  [build]="gcc glibc-devel glibc-static cmake ninja-build pkgconf-pkg-config protobuf-c-compiler
    libcsv-devel libevent-devel libarchive-devel glib2-devel hwloc-devel jansson-devel pam-devel
    protobuf-c-devel sqlite-devel openssl-devel utf8proc-devel libXau-devel xxhash-devel lz4-devel
    libyaml-devel tzdata zlib-devel"
  [node]="nodejs npm"
  [rpm]="rpm-build"
)

say() { printf '==> %s\n' "$*" >&2; }

die() {
  printf '%s: %s\n' "${0##*/}" "$*" >&2
  exit 1
}

has_apt() { command -v dpkg-query >/dev/null; }

is_installed() {
  if has_apt; then
    dpkg-query --show --showformat='${db:Status-Status}\n' "$1" | grep -qx installed
  else
    rpm --query --quiet --whatprovides "$1"
  fi
}

# need_root COMMAND: sets `sudo`, or else says what an administrator must run.
need_root() {
  sudo=()
  ((EUID != 0)) || return 0
  # Without a terminal, sudo cannot ask for a password.
  if ! { sudo -n true 2>/dev/null || { [[ -t 0 ]] && command -v sudo >/dev/null && sudo -v; }; }; then
    die "packages are missing. Have an administrator run this, then try again:
  $1"
  fi
  sudo=(sudo)
}

install_by_dnf() {
  local sudo
  need_root "dnf install $*"
  say "Installing $*"
  "${sudo[@]}" dnf --quiet --assumeyes install "$@" >/dev/null ||
    die "dnf could not install them. Some are in CRB and EPEL, which this turns on:
  dnf install epel-release && crb enable"
}

install_by_apt() {
  local sudo
  need_root "apt-get update && apt-get install $*"
  local apt=("${sudo[@]}" env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=300)
  local install=(install --yes --no-install-recommends -o Dpkg::Use-Pty=0 "$@")
  say "Installing $*"
  # The download fails when the package lists are absent or out of date.
  if ! "${apt[@]}" "${install[@]}" --download-only &>/dev/null; then
    "${apt[@]}" update || say "Some package lists could not be updated"
  fi
  "${apt[@]}" "${install[@]}" >/dev/null || die "apt-get could not install $*"
}

# set_up GROUP...: installs what is missing from those groups of packages.
set_up() {
  local group package manager=apt wanted=() missing=()
  local -n names=packages
  if ! has_apt && command -v dnf >/dev/null; then
    manager=dnf
    local -n names=dnf_packages
  fi
  for group; do
    [[ ${names[$group]-} ]] || say "This system needs its own equivalents of: ${packages[$group]}"
    for package in ${names[$group]-}; do
      [[ " ${wanted[*]} " == *" $package "* ]] || wanted+=("$package")
    done
  done
  if [[ $manager == apt ]] && ! has_apt; then
    say "This system has neither apt nor dnf. It needs its own equivalents of: ${wanted[*]}"
    return
  fi
  for package in "${wanted[@]}"; do
    is_installed "$package" 2>/dev/null || missing+=("$package")
  done
  ((${#missing[@]} == 0)) || "install_by_$manager" "${missing[@]}"
}

# set_up_pages build|all: Node.js, unless there is one, and the packages that the portal's pages are
# built from; with `all`, those of their linters and tests too. Fails if they cannot be had.
set_up_pages() {
  local stamp=web/node_modules/.package-lock.json omit=(--omit=dev)
  if ! command -v node >/dev/null; then
    (set_up node) || return
  fi
  # A link leads to packages that several checkouts share.
  [[ ! -L web/node_modules ]] || return 0
  if [[ $stamp -nt web/package-lock.json && ($1 == build || -d web/node_modules/typescript) ]]; then
    return
  fi
  # Debian's npm would bring Debian's Node.js in place of any other.
  if ! command -v npm >/dev/null && dpkg-query --show --showformat='${Maintainer}' nodejs 2>/dev/null |
    grep -qE 'Debian|Ubuntu'; then
    (set_up npm) || return
  fi
  [[ $1 == build ]] || omit=(--include=dev)
  say "Installing the packages of web/package-lock.json"
  (cd web && npm ci --no-audit --no-fund --no-update-notifier --loglevel=error "${omit[@]}" >/dev/null)
}

# Debian has no Apptainer, so the tests' comes from conda-forge, if micromamba is there to fetch it.
set_up_apptainer() {
  local folder=$PWD/.cache/apptainer
  command -v apptainer >/dev/null && return
  if [[ ! -x $folder/bin/apptainer ]] && command -v micromamba >/dev/null; then
    say "Installing Apptainer in $folder"
    micromamba create --quiet --yes --prefix "$folder" --channel conda-forge apptainer >/dev/null ||
      say "Apptainer could not be installed, so its tests will be skipped"
  fi
  [[ ! -x $folder/bin/apptainer ]] || PATH=$PATH:$folder/bin
}

# Sets CLIENTS_PYTHON to a Python with the clients that Debian lacks, which come from conda-forge.
set_up_python_clients() {
  local folder=$PWD/.cache/clients
  export CLIENTS_PYTHON=$folder/bin/python
  compgen -G "$folder/conda-meta/dask-jobqueue-*" >/dev/null && return
  command -v micromamba >/dev/null ||
    die "submitit, Parsl and dask-jobqueue come from conda-forge, so micromamba must be on PATH"
  say "Installing submitit, Parsl and dask-jobqueue in $folder"
  micromamba create --quiet --yes --prefix "$folder" --channel conda-forge \
    submitit parsl dask-jobqueue >/dev/null || die "micromamba could not install them"
}

# [NINJA_GOAL=NAME] build_in FOLDER [CMAKE_OPTION...]
build_in() {
  say "Building in $1"
  cmake -S . -B "$1" -G Ninja --log-level=WARNING "${@:2}" >/dev/null
  ninja -C "$1" --quiet "${NINJA_GOAL:-all}"
}

build_release() { build_in build -DCMAKE_BUILD_TYPE=RelWithDebInfo -DDROVER_SANITIZE=OFF; }

build_sanitized() { build_in build-asan -DDROVER_SANITIZE=ON -DDROVER_TESTS=ON; }
