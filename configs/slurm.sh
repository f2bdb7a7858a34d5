#!/bin/sh
#SBATCH --nodes=4
#SBATCH --ntasks-per-node=1
#SBATCH --gpus-per-node=8
#SBATCH --cpus-per-task=32
#SBATCH --time=02:00:00
#
# sbatch configs/slurm.sh job.json
#
# One rank a node drives all of that node's GPUs. Its threads must not be bound to one core. The
# search stops ten minutes before the time limit, so that it can print its result.
mpirun --bind-to none starling-mpi run "$1" --set stop.seconds=6600 --json >"result-$SLURM_JOB_ID.json"
