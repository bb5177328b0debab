#!/bin/bash
# What PBS Pro or Torque granted this job. Options of qsub override the directives, so ask.
# shellcheck disable=SC2034,SC2154 # shared with job.sh

granted=$(retry 7 qstat -f "$PBS_JOBID") ||
    fail "qstat cannot describe job $PBS_JOBID on $HOSTNAME: $granted"
granted=${granted//$'\n\t'/} # qstat folds long lines

attribute() { sed -n "s/^ *$1 = //p" <<<"$granted"; }

job_id=$PBS_JOBID
walltime=$(attribute Resource_List.walltime)

submit() { qsub "$1"; }

# The server also lists sums over the chunks, and what a site's hooks add. qsub refuses both.
is_requested() {
    local select arguments
    select=$(attribute Resource_List.select) arguments=$(attribute '[Ss]ubmit_arg[a-z]*')
    [[ $1 == @(select|walltime) ]] && return
    [[ $select && ($1 == @(nodes|ncpus|ngpus|mpiprocs|mem) || $select == *:$1=*) ]] && return 1
    [[ $1 != @(nodect|neednodes) ]] &&
        [[ -z $arguments || $arguments$(grep '^#PBS' "$script") == *$1=* ]]
}

renew_directives() {
    local name value pair
    # Of two directives for one resource, qsub takes the first.
    sed -E '/^#PBS/s/\s+-l\s*("[^"]*"|[^"[:space:]])+//g; /^#PBS\s*$/d'
    grep -Po '^ *Resource_List\.\K\S+' <<<"$granted" | while read -r name; do
        value=$(attribute "Resource_List.$name")
        # qsub takes off one pair of quotes as it reads the line, and one as it splits the list.
        [[ $value != *[,\ ]* ]] || value=\'$value\'
        is_requested "$name" && directive "#PBS -l $name=" "$value"
    done
    directive '#PBS -q ' "$PBS_O_QUEUE"
    directive '#PBS -W group_list=' "$(attribute group_list)"
    for pair in N:Job_Name A:Account_Name P:project m:Mail_Points M:Mail_Users j:Join_Path; do
        directive "#PBS -${pair%:*} " "$(attribute "${pair#*:}")"
    done
}
