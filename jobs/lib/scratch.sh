#!/bin/bash
# Chooses where nbody writes (`work`) and moves results between there and the job's `output`.
# Descriptor 9 locks the job's own files. 8 and 7 hold nbody's lock on the results (src/run/lock.h)
# while it runs elsewhere. 6 is the output directory, wherever that is moved to.
# shellcheck disable=SC2154 # job.sh and the scheduler's script set the variables

readonly home=/proc/$$/fd/6 BUSY=99
in_scratch='' checkpoint_stamp=''

follow_output() { output=$(readlink -- "$home"); }

# A status other than 0 and BUSY is from a file system without locks.
lock() { flock --wait 2 --conflict-exit-code $BUSY "$1" 2>/dev/null; }

lock_results() {
    exec 7<"$home/." 8>>"$home/run.lock" || return
    lock 7
    (($? != BUSY)) || return $BUSY
    lock 8
}

# Unlocks first, since processes that the job started may still have the descriptors.
unlock_results() {
    flock --unlock 7
    flock --unlock 8
    exec 7<&- 8>&-
} 2>/dev/null

refuse_output() {
    output='' # nothing may be written there
    trap - EXIT
    fail "another $1 is writing to $2; wait for it to end, or choose another output" 2
}

take_output() {
    local directory=$NBODY_OUTPUT
    [[ $directory ]] || directory=$(expanded_setting results)/nbody-$job_name.out ||
        fail "results is ${setting[results]} in $site_file; set that variable" 2
    { mkdir -p -- "$directory" && exec 6<"$directory" && [[ -w $home ]]; } ||
        fail "cannot write in $directory on $HOSTNAME; choose an output that compute nodes may write"
    lock_results
    local results=$?
    ((results != BUSY)) || [[ -e $home/job.lock ]] || refuse_output run "$directory"
    exec 9>>"$home/job.lock" || fail "cannot write $directory/job.lock; choose another output"
    lock 9
    (($? != BUSY)) || refuse_output job "$directory"
    ((results != BUSY)) || refuse_output run "$directory"
    unlock_results
    follow_output
    rm -f -- "$home"/job.{status,stderr}
    trap 'echo $? >"$home/job.status"' EXIT
}

# Every rank writes its own part of a checkpoint, so all nodes must see the directory.
seen_by_all_nodes() {
    ((nodes == 1)) || on_every_node test -d "$1" &>/dev/null
}

# nbody refuses to replace an input, but from scratch it could not tell.
reads_a_result() {
    local word file
    for word in "$@"; do
        word=${word#--*=}
        [[ -f $word ]] || continue
        for file in "$home"/{checkpoint*.h5,snapshot*,gadget-*.hdf5,{thermo,walltime,ranks}.csv,report.json}; do
            [[ $word -ef $file ]] && return
        done
    done
    return 1
}

# Each file with a stamp that changes when it does.
list_results() {
    find "$work" -maxdepth 1 -type f ! -name '*.unfinished' ! -name stop ! -name run.owner \
        ! -name '.*' -printf '%f\t%i %s %T@\n' | LC_ALL=C sort
}

fill_scratch() {
    local file
    for file in checkpoint{,.previous}.h5 {thermo,walltime,ranks}.csv report.json run.lock; do
        [[ ! -e $home/$file ]] || cp --preserve=timestamps -- "$home/$file" "$work" || return
    done
    # The index that nbody writes must also list the snapshots of earlier jobs.
    find "$output/" -maxdepth 1 -name 'snapshot-*.h5' -exec ln -s -t "$work" {} + &&
        list_results >"$work/.sent" && ln -s -- "$output" "$work/.output"
}

# A job that was killed could not remove its scratch. One that failed to bring its results home has
# disowned it. The link tells it from the scratch of a job whose output was copied here.
remove_abandoned_scratch() {
    local directory
    [[ -e $home/job.scratch ]] || return 0
    directory=$(<"$home/job.scratch")
    [[ ! $directory/.output -ef $home ]] || rm -rf -- "$directory"
    rm -f -- "$home/job.scratch"
}

remove_scratch() {
    rm -rf -- "$work" "$home/job.scratch"
    unlock_results
    follow_output
    work=$output in_scratch=''
}

# Takes nbody's arguments.
enter_scratch() {
    local scratch directory
    work=$output
    remove_abandoned_scratch
    scratch=$(expanded_setting scratch) && [[ $scratch ]] && ! reads_a_result "$@" || return 0
    lock_results
    local status=$?
    ((status != BUSY)) || refuse_output run "$output"
    # Only nbody can tell whether an owner lives, and settle an overwrite that was cut short.
    if ((status)) || [[ -e $home/run.owner || -e $home/overwrite.unfinished ]]; then
        unlock_results
        say "$output has no locks, or a run did not end there, so this job does without scratch"
        return
    fi
    directory=$(mkdir -p -- "$scratch" && mktemp -d -p "$scratch" "nbody-$job_name.XXXXXX") ||
        fail "cannot write in $scratch on $HOSTNAME; change scratch in $site_file"
    work=$(realpath -- "$directory")
    in_scratch=yes
    echo "$work" >"$home/job.scratch"
    if ! seen_by_all_nodes "$work"; then
        remove_scratch
        say "not all nodes see $scratch, so this job does without scratch"
    elif ! fill_scratch; then
        remove_scratch
        fail "cannot copy the results in $output to $scratch; make room, or change scratch in $site_file"
    fi
}

# If run.lock was deleted, takes it again. If another run has made a new one, it has the output now.
holds_results() {
    [[ $home/run.lock -ef /proc/$$/fd/8 ]] && return
    [[ ! -e $home/run.lock ]] && exec 8>>"$home/run.lock" && lock 8
}

# Nothing at home is replaced until all has arrived, so a full disk or a kill costs no checkpoint.
# Copies are new files, and so get the group and permissions that the directory gives.
send_home() {
    local file arriving=$home/.arriving status=0
    rm -rf -- "$arriving" && mkdir -- "$arriving" || return
    for file in "$@"; do
        [[ $file == run.lock ]] || cp --preserve=timestamps -- "$work/$file" "$arriving" ||
            { status=1 && break; }
    done
    ((status)) || find "$arriving" -type f -exec sync {} + -exec mv -t "$home" {} + || status=1
    rm -rf -- "$arriving"
    # The lock is on this very file, so it is written in place.
    ((status == 0)) && cat -- "$work/run.lock" 1<>"$home/run.lock"
}

# Sends what nbody has changed, which is nothing if it refused to run.
bring_home() {
    local listing changed
    follow_output
    listing=$(list_results)
    mapfile -t changed < <(LC_ALL=C comm -23 - "$work/.sent" <<<"$listing" | cut -f 1)
    ((${#changed[@]})) || return 0
    holds_results && send_home "${changed[@]}" || return
    [[ -e $work/report.json ]] || rm -f -- "$home"/{report.json,ranks.csv}
    echo "$listing" >"$work/.sent"
}

# Scratch may be purged with the job, and the job killed without warning. What fails here is tried
# again with the next checkpoint, and reported at the end.
bring_home_new_checkpoint() {
    [[ $in_scratch ]] || return 0
    local stamp
    stamp=$(stat -c '%i %y' -- "$work/checkpoint.h5") && [[ $stamp != "$checkpoint_stamp" ]] || return 0
    checkpoint_stamp=$stamp
    bring_home
} 2>/dev/null

leave_scratch() {
    [[ $in_scratch ]] || { follow_output && return; }
    if ! bring_home; then
        rm -f -- "$work/.output"
        fail "cannot copy the results to $output; they are in $work on $HOSTNAME: \
make room and copy them before scratch is purged"
    fi
    remove_scratch
}
