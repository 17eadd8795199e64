#!/usr/bin/env bash
# One part of a map in each task of a job array. To fill what is missing, submit it again.
#   sbatch --gpus=1 array.sbatch wright --axis 1,2 --axis 3,4 --size 65536 --out map.zarr
#SBATCH --job-name=basins
#SBATCH --array=1-8
#SBATCH --requeue

[[ " $*" == *" --out"* ]] || { echo "Give --out: the tasks share their work by a store." >&2; exit 2; }
exec jax-umda basins "$@"
