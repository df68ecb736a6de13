#!/usr/bin/env bash
# Serves a trace until `rankscope stop`, an hour without a client, or the job's time limit.
#
# Usage: sbatch [SBATCH OPTION...] serve.sbatch TRACE... [SERVER OPTION...]
#
# Once the server accepts connections it writes rankscope-JOBID.json in the folder of the submission.
# Use it as `rankscope info @rankscope-JOBID.json`, or from a laptop as `login:@FOLDER/rankscope-JOBID.json`.
#SBATCH --job-name=rankscope
#SBATCH --output=rankscope-%j.log
#SBATCH --ntasks=4
#SBATCH --cpus-per-task=4
#SBATCH --time=8:00:00
set -euo pipefail

# The srun of Slurm 22.05 does not inherit --cpus-per-task.
# If your site's MPI needs a plugin that is not the default, name it: SLURM_MPI_TYPE=pmix sbatch ...
exec srun --kill-on-bad-exit --cpus-per-task="$SLURM_CPUS_PER_TASK" rankscope-server "$@" \
  --listen 0.0.0.0:0 --connection-file "rankscope-$SLURM_JOB_ID.json" --idle-timeout 1h
