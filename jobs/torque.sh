#!/bin/bash
# nbody on 1 to N GPU nodes under Torque, one rank for each GPU. See docs/clusters.md.
#
#   qsub -l nodes=2:ppn=8:gpus=2:exclusive_process -v NBODY_INPUT=inputs/melt.h5 jobs/torque.sh
#
#PBS -N nbody
#PBS -S /bin/bash
#PBS -l nodes=1:ppn=4:gpus=1:exclusive_process
#PBS -l walltime=01:00:00

cd "$PBS_O_WORKDIR" || exit
# shellcheck source=jobs/lib/job.sh
source "${NBODY_JOBS:-jobs}/lib/job.sh" || { echo "set NBODY_JOBS to nbody's jobs/" >&2 && exit 2; }
# shellcheck source=jobs/lib/qstat.sh
source "$jobs/lib/qstat.sh"

cores=$(wc -l <"$PBS_NODEFILE")
mapfile -t slots < <(awk '!seen[$0]++' "$PBS_NODEFILE")
if [[ -s $PBS_GPUFILE ]]; then
    mapfile -t slots < <(sed 's/-gpu[0-9]*$//' "$PBS_GPUFILE")
    # Only the first node has this file.
    gpu_variables=("NBODY_GRANTED_GPUS=$(paste -sd, "$PBS_GPUFILE")")
fi
ranks=${#slots[@]}

run_job "$@"
