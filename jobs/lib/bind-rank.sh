#!/bin/bash
# bind-rank.sh gpu|cpu COMMAND...
#
# The launcher starts this for each rank. nbody gives a node's rank R the R-th visible GPU; this
# runs it on cores of its own, next to that GPU if the job has such cores. All of the job's GPUs
# stay visible, for NCCL's peer-to-peer copies.

# Slurm lists the tasks of every node, as in 4(x2),3.
slurm_tasks_here() {
    tr , '\n' <<<"$SLURM_STEP_TASKS_PER_NODE" |
        awk -F '[(x)]+' -v node="$SLURM_NODEID" '(node -= NF > 1 ? $2 : 1) < 0 { print $1; exit }'
}

# Slurm comes last, since it also starts the daemons of the others.
rank=${OMPI_COMM_WORLD_LOCAL_RANK:-${MPI_LOCALRANKID:-$SLURM_LOCALID}}
ranks=${OMPI_COMM_WORLD_LOCAL_SIZE:-${MPI_LOCALNRANKS:-$(slurm_tasks_here)}}
HOSTNAME=$(uname -n) # Hydra passes the first node's on
gpus=()

# A rank that came by ssh has no list from the scheduler. It takes the one that PBS left on its
# node, or else the first node's, if that can hold here: UUIDs and too short a list cannot.
recover_visible_gpus() {
    local listed indices="^[0-9]+(,[0-9]+){$((ranks - 1)),}$"
    if [[ $HOSTNAME == "$NBODY_FIRST_HOST" ]]; then
        [[ ! -v NBODY_FIRST_GPUS ]] || export CUDA_VISIBLE_DEVICES=$NBODY_FIRST_GPUS
    elif [[ -v CUDA_VISIBLE_DEVICES ]]; then
        return
    elif listed=$(grep -s ^CUDA_VISIBLE_DEVICES= "$NBODY_GPU_FILE"); then
        export CUDA_VISIBLE_DEVICES=${listed#*=}
    elif [[ $NBODY_FIRST_GPUS =~ $indices ]]; then
        export CUDA_VISIBLE_DEVICES=$NBODY_FIRST_GPUS
    fi
}

# Sets `listing` to lines of "INDEX UUID BUS", and `gpus` to the job's, by index or UUID.
find_gpus() {
    local granted
    export CUDA_DEVICE_ORDER=PCI_BUS_ID # as nvidia-smi and the schedulers count
    listing=$(nvidia-smi --query-gpu=index,uuid,pci.bus_id --format=csv,noheader 2>&1 |
        grep '^[0-9]*, ' | tr -d ,)
    mapfile -t gpus < <(grep -o '^[0-9]\+' <<<"$listing")
    # Torque lists HOST-gpuINDEX. If it also hides the other GPUs, those indices no longer hold.
    mapfile -t granted < <(tr , '\n' <<<"$NBODY_GRANTED_GPUS" |
        sed -En "s/^${HOSTNAME%%.*}(\..*)?-gpu//p" | sort -n)
    if ((${#granted[@]} > 0)); then
        ((${#granted[@]} == ${#gpus[@]})) || gpus=("${granted[@]}")
        CUDA_VISIBLE_DEVICES=$(IFS=, && echo "${gpus[*]}")
        export CUDA_VISIBLE_DEVICES
    elif [[ ${CUDA_VISIBLE_DEVICES+set} ]]; then
        IFS=, read -ra gpus <<<"$CUDA_VISIBLE_DEVICES"
    fi
}

numa_node_of() {
    local bus
    bus=$(awk -v gpu="$1" '$1 == gpu || index($2, gpu) == 1 { print tolower($3) }' <<<"$listing")
    cat "${NBODY_SYSFS:-/sys}/bus/pci/devices/${bus: -12}/numa_node" 2>/dev/null || echo -1
}

# Takes each rank's NUMA node. Ranks on one node divide its cores, a core's threads staying
# together. If a NUMA node is short of cores they divide all; if those are too few, they share all.
my_cpus() {
    lscpu --parse=CPU,CORE,NODE | awk -F, -v allowed="$(taskset -cp $$ | sed 's/.* //')" \
        -v homes="$*" -v rank="$rank" -v ranks="$ranks" '
        BEGIN {
            for (k = split(allowed, spans); k > 0; k--) {
                last = split(spans[k], ends, "-")
                for (cpu = ends[1] + 0; cpu <= ends[last] + 0; cpu++) may_use[cpu]
            }
            known = split(homes, home, " ")
            for (k = 1; k <= known; k++) place[k] = residents[home[k]]++
        }
        $1 in may_use {
            if (!($2 in cpus)) { core["all", cores["all"]++] = $2; core[$3, cores[$3]++] = $2 }
            cpus[$2] = cpus[$2] "," $1
        }
        END {
            near = known > 0
            for (node in residents) if (cores[node] < residents[node]) near = 0
            pool = near ? home[rank + 1] : "all"
            turn = near ? place[rank + 1] : rank
            among = near ? residents[pool] : ranks
            if (cores[pool] < among) { print allowed; exit }
            for (k = int(turn * cores[pool] / among); k < int((turn + 1) * cores[pool] / among); k++)
                mine = mine cpus[core[pool, k]]
            print substr(mine, 2)
        }'
}

[[ $HOSTNAME != "$NBODY_FIRST_HOST" || $rank != 0 ]] || echo $$ >"$NBODY_PID_FILE"
recover_visible_gpus
homes=()
if [[ $1 == gpu ]]; then
    find_gpus
    # With no GPU at all, nbody knows best what is wrong.
    if ((${#gpus[@]} > 0 && ${#gpus[@]} < ranks)); then
        ((rank > 0)) && sleep 5 # so that the launcher ends the job after rank 0 has spoken
        ((rank > 0)) || echo "nbody: error: $HOSTNAME has $ranks ranks but ${#gpus[@]} GPU(s) \
for this job; ask for fewer GPUs on each node" >&2
        exit 2
    fi
    for gpu in "${gpus[@]:0:ranks}"; do homes+=("$(numa_node_of "$gpu")"); done
fi
exec taskset -c "$(my_cpus "${homes[@]}")" "${@:2}"
