#!/bin/bash
# nbody on 1 to N GPU nodes under NEC NQSV, one rank for each GPU. See docs/clusters.md.
# The job reads its size and time from the directives: change them here, not on qsub's command line.
#
#   qsub --group=G12345 -v NBODY_SITE=squid,NBODY_INPUT=inputs/melt.h5 jobs/nqsv.sh
#
#PBS -N nbody
#PBS -q SQUID
#PBS -T openmpi
#PBS -v NQSV_MPI_MODULE=BaseGPU/2024
#PBS -b 1
#PBS -l cpunum_job=76
#PBS -l gpunum_job=8
#PBS -l elapstim_req=01:00:00

cd "$PBS_O_WORKDIR" || exit
# shellcheck source=jobs/lib/job.sh
source "${NBODY_JOBS:-jobs}/lib/job.sh" || { echo "set NBODY_JOBS to nbody's jobs/" >&2 && exit 2; }

# The last value after a pattern. A directive may hold several options, and lists of resources.
requested() {
    sed -n 's/[[:space:]]#.*//; s/^#PBS//p' "$script" |
        grep -Po "[\s,]$1\"?\K[^\s,\"]+" | tail -n 1
}

job_id=${PBS_JOBID#*:} # NQSV writes 0:1234.server
walltime=$(requested '(-l)?elapstim_req=')
nodes=$(requested '-b\s*' | grep . || echo 1)
cores_on_a_node=$(requested '((-l)?cpunum_job|--cpunum-lhost)=')
gpus_on_a_node=$(requested '((-l)?gpunum_job|--gpunum-lhost)=')
cores=${cores_on_a_node:+$((nodes * cores_on_a_node))}
ranks=$((nodes * (gpus_on_a_node > 0 ? gpus_on_a_node : 1)))
read -ra launch_options <<<"$NQSV_MPIOPTS"

# shellcheck disable=SC2317 # chain.sh calls it
submit() { qsub "$1"; }

# A request runs as the group that it is charged to.
renew_directives() {
    cat
    [[ $(requested '--group[= ]') ]] || directive '#PBS --group=' "$(id -gn)"
}

run_job "$@"
