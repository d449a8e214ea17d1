#!/usr/bin/env bash
# A Slurm batch job that runs tests on all its nodes, and exits with muster's verdict. Copy it, and
# add your partition and account.
# usage: sbatch --wait slurm-job.sh BINARY... [muster's options]
#
#SBATCH --job-name=muster
#SBATCH --nodes=2
#SBATCH --gpus-per-node=8
#SBATCH --exclusive
#SBATCH --time=00:30:00
#SBATCH --output=muster-%j.log
# A minute before the limit, muster is told to end the ranks and report what has finished.
#SBATCH --signal=B:TERM@60
set -euo pipefail

# Open MPI needs pmix and MPICH pmi2. `srun --mpi=list` shows what this site has.
mpi=${MPI_PLUGIN:-pmix}
gpus_per_node=${SLURM_GPUS_PER_NODE##*:}

# No srun in front: muster runs once, and calls srun for each group of ranks.
exec muster run --launcher srun --launcher-arg="--mpi=$mpi" \
  --require-gpus $((SLURM_JOB_NUM_NODES * gpus_per_node)) \
  --output "muster-results/$SLURM_JOB_ID" "$@"
