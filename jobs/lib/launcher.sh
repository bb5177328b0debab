#!/bin/bash
# Starts ranks with Open MPI's mpirun, Hydra (MPICH, Intel MPI) or srun.
# shellcheck disable=SC2154 # job.sh and the scheduler's script set the variables

# Takes what a launcher or nbody prints for --version.
mpi_family() {
    case $1 in
    *'Open MPI'* | *OpenRTE*) echo openmpi ;;
    *HYDRA* | *MPICH* | *MVAPICH* | *'Intel(R) MPI'*) echo hydra ;;
    slurm*) echo srun ;;
    esac
}

nodes_differ() {
    printf '%s\n' "${slots[@]}" | sort | uniq -c | awk '!seen[$1]++ { n++ } END { exit n < 2 }'
}

# The build's own, unless it has gone or now belongs to another MPI, as Debian's link may.
find_launcher() {
    local build built candidates
    build=$("$program" --version 2>&1 </dev/null)
    library_family=$(mpi_family "$build")
    built=$(sed -n 's/^launcher //p' <<<"$build")
    candidates=("$built" "$built.$library_family" mpirun mpiexec ${SLURM_JOB_ID:+srun})
    # Slurm refuses the step of Open MPI's daemons if the nodes have unequal numbers of GPUs.
    [[ $SLURM_GPUS && $library_family == openmpi ]] && nodes_differ && candidates=(srun)
    [[ -z ${setting[launcher]} ]] || candidates=("$(expanded_setting launcher)")
    mapfile -t candidates < <(type -aP -- "${candidates[@]}")
    for launcher in "${candidates[@]}"; do
        launcher_family=$(mpi_family "$("$launcher" --version 2>&1 </dev/null)")
        [[ $launcher_family == @(srun|${library_family:-openmpi|hydra}) ]] && return
    done
    fail "found no launcher for the MPI of $program (tried: ${candidates[*]:-none}); \
set modules or launcher in $site_file"
}

# Prints the host of each of that many ranks. Hosts take turns, each until its slots are full.
place_ranks() {
    printf '%s\n' "${slots[@]}" | awk -v ranks="$1" '
        !slots[$0]++ { host[hosts++] = $0 }
        END {
            for (k = placed = 0; placed < ranks; k = (k + 1) % hosts)
                if (taken[k] < slots[host[k]] * (int(placed / NR) + 1)) { taken[k]++; placed++ }
            for (k = 0; k < hosts; k++) while (taken[k]-- > 0) print host[k]
        }'
}

# The variables that tune the GPUs and the network. Which GPUs are visible differs between nodes.
tuning_variables() {
    compgen -e | grep -E '^(NCCL|CUDA|UCX)_' | grep -vx CUDA_VISIBLE_DEVICES
}

# The command and its variables as one word: each launcher has its own rules for passing variables
# on, and would take a ':' or '--mca' among the arguments for itself.
as_shell_command() {
    local name
    for name in $(tuning_variables; compgen -e | grep -Ex 'PATH|LD_LIBRARY_PATH|OMP_.*'); do
        printf 'export %s=%q; ' "$name" "${!name}"
    done
    printf 'exec'
    printf ' %q' "$@"
}

# These three take the number of ranks, and the file of their hosts if the scheduler names them.
# They leave binding to bind-rank.sh, and allow for more ranks than the scheduler counts tasks.
set_openmpi_options() {
    options=(--oversubscribe --bind-to none --map-by "ppr:$((($1 + nodes - 1) / nodes)):node")
    [[ -z $2 ]] || options=(--oversubscribe --bind-to none --map-by seq --hostfile "$2")
}

set_hydra_options() {
    export I_MPI_PIN=off I_MPI_JOB_RESPECT_PROCESS_PLACEMENT=off MV2_ENABLE_AFFINITY=0
    options=(-ppn "$((($1 + nodes - 1) / nodes))")
    [[ -z $2 ]] || options=(-machinefile "$2")
}

set_srun_options() {
    # --kill-on-bad-exit would turn the status of a stop into that of a kill.
    options=(--overcommit --cpu-bind=none --kill-on-bad-exit=0 --wait=5 --quiet --export=ALL)
    [[ -z $2 ]] || { export SLURM_HOSTFILE=$2 && options+=(--distribution=arbitrary); }
    [[ $SLURM_MPI_TYPE || $(scontrol show config | grep ^MpiDefault) != *@(none|null)* ]] && return
    export SLURM_MPI_TYPE=pmi2
    [[ $library_family != openmpi ]] || SLURM_MPI_TYPE=pmix
}

# Under Slurm every launcher calls srun, which would apply the job's counts to tasks that are not
# the job's. Open MPI starts no task on the first node.
give_the_step_whole_nodes() {
    local left_out=''
    [[ $launcher_family != openmpi ]] || left_out=$SLURMD_NODENAME
    if [[ $SLURM_GPUS$SLURM_GPUS_PER_TASK ]]; then
        SLURM_GPUS=$(printf '%s\n' "${slots[@]}" | grep -cvxF -- "$left_out")
        export SLURM_GPUS
    fi
    unset SLURM_{CPUS,GPUS,TRES}_PER_TASK SLURM_{GPU,TRES}_BIND SLURM_NTASKS_PER_NODE
}

# launch RANKS COMMAND... replaces the shell.
launch() {
    # Not under $output, whose commas Open MPI 5 would take for a list of files.
    local hosts=${slots:+$home/job.hosts} options site_options
    [[ -z $hosts ]] || place_ranks "$1" >"$hosts" || exit
    "set_${launcher_family}_options" "$1" "$hosts"
    read -ra site_options <<<"${setting[mpirun_options]}"
    # A launcher would give every node the first one's GPUs; bind-rank.sh sorts that out.
    unset CUDA_VISIBLE_DEVICES
    [[ -z $SLURM_JOB_ID || -z $hosts ]] || give_the_step_whole_nodes
    # Called by its full path, a launcher finds its daemon on nodes that have no modules loaded.
    exec "$launcher" "${launch_options[@]}" "${site_options[@]}" "${options[@]}" -n "$1" \
        "$BASH" -c "$(as_shell_command "${@:2}")" </dev/null 6<&- 7<&- 8>&- 9>&-
}

on_every_node() (
    launch "$nodes" "$@"
)
