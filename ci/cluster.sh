#!/usr/bin/env bash
# Runs a command on the head of a small cluster that exists only for it: the hosts head, node1 and
# node2, each in namespaces of its own, with munge and Slurm. Nothing of it outlives the command.
# usage: ci/cluster.sh [--install] COMMAND...   (exits 77 where it cannot be had, and says why)
#
# The nodes share neither /run, /dev/shm nor their clocks with the head or each other. Within it:
#   on-node HOST WORDS...   runs a shell command there, as ssh would; it is also called ssh
#   ip link set HOST down   cuts that node off
set -euo pipefail
nodes=(node1 node2)
state=/run/cluster

skip() {
  echo "The cluster tests are skipped: $1"
  exit 77
}

make_network() {
  ip link set lo up
  ip link add name lan type bridge
  ip address add 10.77.0.10/24 dev lan
  ip link set lan up
  printf '%s\n' '127.0.0.1 localhost' '10.77.0.10 head' '10.77.0.1 node1' '10.77.0.2 node2' >$state/hosts
  mount --bind $state/hosts /etc/hosts
  hostname head
}

# usage: make_node NAME NUMBER
make_node() {
  unshare --net --uts --ipc --mount --pid --fork --mount-proc --time --monotonic $(($2 * 100000)) \
    bash -c "hostname $1 && mount -t tmpfs none /dev/shm && mount -t tmpfs none $state/local &&
             touch $state/$1.up && while :; do sleep 1000 & wait; done" &
  until [[ -e $state/$1.up ]]; do kill -0 $! && sleep 0.01; done
  tr -d ' ' <"/proc/$!/task/$!/children" >"$state/$1.pid"
  cp "$state/$1.pid" "$state/10.77.0.$2.pid"
  ip link add name "$1" type veth peer name eth0 netns "$(<"$state/$1.pid")"
  ip link set "$1" master lan up
  on-node "$1" "ip link set lo up && ip address add 10.77.0.$2/24 dev eth0 && ip link set eth0 up"
}

make_remote_shell() {
  cat >$state/bin/on-node <<END
#!/bin/sh
while [ "\${1#-}" != "\$1" ]; do shift; done
target=\$(cat "$state/\$1.pid") || exit 255
shift
exec nsenter --target "\$target" --net --uts --ipc --mount --pid --time \\
  env -i PATH="$PATH" HOME=/ HWLOC_PLUGINS_PATH=$HWLOC_PLUGINS_PATH TMPDIR=$state/local sh -c "\$*"
END
  chmod +x $state/bin/on-node
  ln -s on-node $state/bin/ssh
}

start_slurm() {
  cat >"$SLURM_CONF" <<END
ClusterName=muster
SlurmctldHost=head
SlurmUser=root
AuthInfo=socket=$state/munge.socket
StateSaveLocation=$state/slurmctld
SlurmctldPidFile=$state/slurmctld.pid
SlurmctldLogFile=$state/slurmctld.log
SlurmdSpoolDir=$state/local/slurmd
SlurmdPidFile=$state/local/slurmd.pid
SlurmdLogFile=$state/slurmd-%n.log
SlurmdParameters=config_overrides
TmpFS=$state/local
MailProg=/bin/true
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SelectType=select/cons_tres
SchedulerParameters=batch_sched_delay=0,sched_min_interval=0
ReturnToService=2
GresTypes=gpu,nic
NodeName=node[1-2] CPUs=4 Gres=gpu:2,nic:1
PartitionName=all Nodes=ALL Default=YES OverSubscribe=FORCE
END
  # Slurm allots these as it would GPUs and a network card.
  mknod $state/gpu0 c 1 3
  mknod $state/gpu1 c 1 5
  mknod $state/nic0 c 1 7
  printf '%s\n' "Name=gpu File=$state/gpu[0-1]" "Name=nic File=$state/nic0" >$state/gres.conf
  (umask 077 && head -c 128 /dev/urandom >$state/munge.key)
  munged --force --key-file=$state/munge.key --socket=$state/munge.socket --pid-file=$state/munged.pid \
    --log-file=$state/munged.log --seed-file=$state/munged.seed
  slurmctld
  for node in "${nodes[@]}"; do on-node "$node" "slurmd -f $SLURM_CONF"; done
  for _ in {1..600}; do
    if [[ $(sinfo --noheader --states=idle --format=%D) == "${#nodes[@]}" ]]; then return; fi
    sleep 0.1
  done
  tail -n 20 $state/*.log >&2
  echo "ci/cluster.sh: Slurm's nodes did not come up" >&2
  exit 1
}

# The first process of a PID namespace takes all others with it, and the mounts and links go too.
if [[ ${1:-} == --inside ]]; then
  mount -t tmpfs -o mode=755 none /run
  mount -t tmpfs none /dev/shm
  mkdir -p $state/{bin,local,slurmctld}
  export PATH=$state/bin:$PATH SLURM_CONF=$state/slurm.conf MUSTER_TEST_CLUSTER=$state
  export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_plm_rsh_no_tree_spawn=1
  # Open MPI names its folders in /tmp by host and process id, which two clusters have in common.
  export OMPI_MCA_orte_tmpdir_base=$state/local PRTE_MCA_prte_tmpdir_base=$state/local
  # The hosts share few cores, so a rank that waits must not spin.
  export OMPI_MCA_mpi_yield_when_idle=1
  # Looking for hardware would take most of each start.
  export OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,vader,tcp OMPI_MCA_osc=pt2pt HWLOC_PLUGINS_PATH=$state/none
  make_network
  make_remote_shell
  for i in "${!nodes[@]}"; do make_node "${nodes[i]}" $((i + 1)); done
  start_slurm
  "${@:2}"
  exit
fi

((EUID == 0)) || skip "they need root, to make network namespaces and start Slurm."
if [[ ${1:-} == --install ]]; then
  "$(dirname "$0")/install.sh" cluster || skip "MPI and Slurm could not be installed."
  shift
fi
PATH=$PATH:/usr/sbin:/sbin
for program in ip unshare nsenter munged slurmctld slurmd srun mpirun.openmpi mpirun.mpich; do
  command -v $program >/dev/null || skip "there is no $program. ci/cluster.sh --install installs it."
done
apart=(unshare --net --uts --ipc --mount --pid --fork --kill-child --mount-proc)
refusal=$("${apart[@]}" --time sh -c 'ip link add name lan type bridge && ip link add type veth' 2>&1) ||
  skip "this machine does not allow their namespaces and links ($refusal)."
while read -r name; do unset "$name"; done < <(compgen -e | grep -E '^(SLURM|SBATCH|SRUN|SALLOC)_' || true)
exec "${apart[@]}" "$0" --inside "$@"
