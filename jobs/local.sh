#!/bin/bash
# nbody on one machine with no scheduler, one rank for each GPU. See docs/clusters.md.
#
#   jobs/local.sh inputs/melt.h5
#   CUDA_VISIBLE_DEVICES=2,3 nohup jobs/local.sh inputs/melt.h5 >melt.log &

# shellcheck source=jobs/lib/job.sh
source "${NBODY_JOBS:-$(dirname "$0")}/lib/job.sh" || exit 2

job_id=$(date +%Y%m%d-%H%M%S)-$$
walltime=$NBODY_WALLTIME
nodes=1
cores= # each rank takes its share of the machine
ranks=$(tr , '\n' <<<"${CUDA_VISIBLE_DEVICES-$(nvidia-smi -L 2>&1 | grep ^GPU | tr -d ,)}" | wc -l)

run_job "$@"
