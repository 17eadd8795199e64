#!/usr/bin/env bash
# One map, divided among the tasks of one job. To fill what is missing, submit it again.
#   sbatch --ntasks=8 --gpus-per-task=1 srun.sbatch wright --samples 10000000000 --out map.zarr
#SBATCH --job-name=basins
#SBATCH --ntasks=2
#SBATCH --requeue

exec srun --cpus-per-task="${SLURM_CPUS_PER_TASK:-1}" jax-umda basins "$@"
