#!/bin/bash
# Decides whether a job that stopped early has a successor, and submits it.
# shellcheck disable=SC2154 # job.sh and the scheduler's script set the variables

reported() {
    sed -n "s/^ *\"$1\": \"\?\([^\",]*\).*/\1/p" "$output/report.json"
}

# directive PREFIX VALUE prints nothing for an empty value.
directive() {
    local value=$2
    [[ $value =~ ^[^\ \'\"#]*$ ]] || value=\"${value//\"/}\"
    [[ -z $value ]] || printf '%s%s\n' "$1" "$value"
}

renew_directives() { cat; }

# This script again, with all that came from the command line and the environment written into it:
# schedulers differ in what they pass on, and mangle commas and quotes. A member of an array goes on
# alone.
print_next_script() {
    local name commands='/^[[:space:]]*[^#[:space:]]/,$' shared='/^source /,$'
    sed -E "${commands}d; /^(#PBS -[Jt] |#SBATCH (-a|--array))/d" "$script" | renew_directives |
        tac | awk '!/^#(PBS|SBATCH)/ || !seen[$0]++' | tac
    sed -n "${commands}p" "$script" | sed -E "${shared}d; /^(NBODY_[A-Z]+=|set -- |\[\[ -v )/d"
    for name in $(tuning_variables); do
        printf '[[ -v %s ]] || export %s=%q\n' "$name" "$name" "${!name}"
    done
    printf 'NBODY_%s=%q\n' JOBS "$jobs" SITE "$site_file" DEVICE "$device" RANKS "$NBODY_RANKS" \
        DIRECTORY "$PWD" OUTPUT "$output"
    echo "set --$(printf ' %q' "$@")"
    sed -n "${shared}p" "$script"
}

continue_chain() {
    local next
    if [[ $interrupted || -e $output/stop || $(reported stop_reason) != walltime ]] ||
        ! { [[ $NBODY_ONE_PIECE ]] || declare -F submit >/dev/null; }; then
        rm -f -- "$output/stop"
        say "stopped; to go on, run it again with the output $output"
        exit "$STOPPED"
    fi
    [[ -z $NBODY_ONE_PIECE ]] || fail "stopped at step $(reported step) by the wall time, \
and a study's run is timed in one piece; ask for more than $walltime"
    # Ranks agree on a stop up to two steps late, so nbody takes those even with no time at all.
    (($(reported steps_run) > 2)) ||
        fail "the wall time ran out as the run began; ask for more than $walltime"

    print_next_script "$@" >"$output/job.sh" || fail "cannot write $output/job.sh"
    exec 9>&- # the next job may start at once
    next=$(cd "$submit_directory" && retry 2 submit "$output/job.sh") ||
        fail "cannot submit from $HOSTNAME: $next; submit $output/job.sh from a login node"
    say "reached the wall time at step $(reported step); next job: $next"
    exit 0
}
