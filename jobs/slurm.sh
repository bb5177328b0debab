#!/bin/bash
# nbody on 1 to N GPU nodes under Slurm, one rank for each GPU. See docs/clusters.md.
# Ask for GPUs on the command line: a directive for one way of asking conflicts with the others.
#
#   sbatch --nodes=2 --gpus-per-node=4 --ntasks-per-node=4 jobs/slurm.sh inputs/melt.h5
#
#SBATCH --job-name=nbody
#SBATCH --output=%x.o%j
#SBATCH --error=%x.e%j
#SBATCH --open-mode=append
#SBATCH --nodes=1
#SBATCH --ntasks-per-node=1
#SBATCH --cpus-per-task=4
#SBATCH --time=01:00:00

# shellcheck source=jobs/lib/job.sh
source "${NBODY_JOBS:-jobs}/lib/job.sh" || { echo "set NBODY_JOBS to nbody's jobs/" >&2 && exit 2; }

job_id=$SLURM_JOB_ID
granted=$(retry 7 scontrol --details show job "$job_id") ||
    fail "scontrol cannot describe job $job_id on $HOSTNAME: $granted"
# The last member of an array has the array's id, which describes every member.
granted=$(awk -v RS= -v own="JobId=$job_id" '$1 == own' <<<"$granted")

attribute() { grep -Po "(^|\s)$1=(?!\(null\))\K\S+" <<<"$granted" | head -n 1; }

# Prints a host once for each of its GPUs, from lines like "Nodes=n[1-2] GRES=gpu:t4:2(IDX:0-1)".
hosts_of_gpus() {
    local hosts rest count
    grep -Po '^\s+Nodes=\K.*' <<<"$granted" | while read -r hosts rest; do
        grep -Po '[=,]gpu(:[^:(,]+)?:\K\d+' <<<"$rest" | while read -r count; do
            scontrol show hostnames "$hosts" | awk -v n="$count" '{ for (k = n; k--;) print }'
        done
    done
}

limit=$(attribute TimeLimit)
walltime=${limit#UNLIMITED}
tasks_per_node=${SLURM_NTASKS_PER_NODE:-1} cores_per_task=${SLURM_CPUS_PER_TASK:-1}
cores=$((SLURM_JOB_NUM_NODES * tasks_per_node * cores_per_task))
mapfile -t slots < <(hosts_of_gpus)
ranks=${#slots[@]}
if ((ranks == 0)); then
    mapfile -t slots < <(scontrol show hostnames "$SLURM_JOB_NODELIST")
    ranks=$((${#slots[@]} * tasks_per_node))
    how_to_get_gpus='give sbatch --gpus-per-node=N or --gres=gpu:N'
fi

# shellcheck disable=SC2317 # chain.sh calls it
submit() { sbatch "$1"; }

renew_directives() {
    local pair gres
    cat
    [[ $SLURM_GPUS_PER_NODE ]] || gres=$(attribute TresPerNode | sed 's,gres[:/],,g; s/=/:/g')
    for pair in "job-name=$SLURM_JOB_NAME" "partition=$SLURM_JOB_PARTITION" "time=$limit" \
        "nodes=$SLURM_JOB_NUM_NODES" "ntasks-per-node=$tasks_per_node" \
        "cpus-per-task=$cores_per_task" "gres=$gres" "gpus=$SLURM_GPUS" \
        "gpus-per-node=$SLURM_GPUS_PER_NODE" "gpus-per-task=$SLURM_GPUS_PER_TASK" \
        "mem=$SLURM_MEM_PER_NODE" "mem-per-cpu=$SLURM_MEM_PER_CPU" \
        "mem-per-gpu=$SLURM_MEM_PER_GPU" "account=$SLURM_JOB_ACCOUNT" "qos=$SLURM_JOB_QOS" \
        "reservation=$SLURM_JOB_RESERVATION" "constraint=$(attribute Features)" \
        "exclude=$(attribute ExcNodeList)" "licenses=$(attribute Licenses)" \
        "mail-user=$(attribute MailUser)" "mail-type=$(attribute MailType)"; do
        directive "#SBATCH --${pair%%=*}=" "${pair#*=}"
    done
}

run_job "$@"
