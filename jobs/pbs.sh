#!/bin/bash
# nbody on 1 to N GPU nodes under PBS Pro or OpenPBS, one rank for each GPU. See docs/clusters.md.
#
#   qsub -l select=2:ncpus=16:mpiprocs=4:ngpus=4 -v NBODY_INPUT=inputs/melt.h5 jobs/pbs.sh
#
#PBS -N nbody
#PBS -S /bin/bash
#PBS -l select=1:ncpus=4:mpiprocs=1:ngpus=1:mem=8gb
#PBS -l place=scatter
#PBS -l walltime=01:00:00

cd "$PBS_O_WORKDIR" || exit
# shellcheck source=jobs/lib/job.sh
source "${NBODY_JOBS:-jobs}/lib/job.sh" || { echo "set NBODY_JOBS to nbody's jobs/" >&2 && exit 2; }
# shellcheck source=jobs/lib/qstat.sh
source "$jobs/lib/qstat.sh"

# Prints a chunk's host once for each of its GPUs. The node file counts mpiprocs, which may differ.
hosts_of_gpus() {
    paste <(attribute exec_host | tr + '\n') <(attribute exec_vnode | sed 's/)+(/\n/g') | awk '{
        sub("/.*", "", $1)
        for (k = split($2, counts, ":ngpus="); k > 1; k--) for (n = counts[k] + 0; n--;) print $1
    }'
}

cores=$(attribute Resource_List.ncpus)
mapfile -t slots < <(hosts_of_gpus | grep . || cat "$PBS_NODEFILE")
ranks=$(attribute Resource_List.ngpus)
((ranks > 0)) || ranks=${#slots[@]}
# Where PBS's cgroup hook names a node's GPUs, for processes that come by ssh.
gpu_variables=("NBODY_GPU_FILE=$PBS_NODEFILE.env")

run_job "$@"
