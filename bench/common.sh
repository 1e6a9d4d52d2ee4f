# shellcheck shell=bash
# Sourced by compare, clients and crash: a scratch folder, and clusters in it that end with the script.
# shellcheck source=scripts/common.sh
source "$(dirname "$(realpath "${BASH_SOURCE[0]}")")/../scripts/common.sh"

bin=$PWD/build/bin
# Not /tmp, which is often in memory, where a sync costs nothing.
scratch=$(mktemp -d "${TMPDIR:-/var/tmp}/drover-bench.XXXXXX")
chmod 755 "$scratch"
drover_folder=$scratch/drover
slurm_folder=$scratch/slurm
drover_up=("$bin/drover" up --dir "$drover_folder" --site "$PWD/examples/sites/two-nodes.yaml")
unset "${!SLURM_@}" "${!SBATCH_@}" "${!SRUN_@}" "${!SQUEUE_@}" "${!SINFO_@}"
unset "${!SCANCEL_@}" "${!SCONTROL_@}"

start_drover() { "${drover_up[@]}" >/dev/null; }

on_drover() { PATH=$bin:$PATH DROVER_SOCKET=$drover_folder/socket "$@"; }

# The first of 100 ports that no socket uses, below those that the kernel hands out.
free_port_range() {
  local address port taken=()
  while read -r _ address _; do
    [[ $address != *:* ]] || taken[16#${address##*:} / 100]=yes
  done < <(cat /proc/net/tcp*)
  for port in $(seq 17100 100 32000); do
    [[ ${taken[port / 100]-} ]] || { echo "$port" && return; }
  done
  die "found no 100 free ports for Slurm"
}

stop_clusters() {
  [[ ! -d $drover_folder ]] || "$bin/drover" down --dir "$drover_folder" --cancel-jobs >/dev/null
  [[ ! -d $slurm_folder ]] || bench/slurm-peer down "$slurm_folder"
  rm -rf "$drover_folder" "$slurm_folder"
}

trap 'stop_clusters; rm -rf "$scratch"' EXIT
