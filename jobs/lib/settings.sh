#!/bin/bash
# Reads a site's settings into the array `setting`. Run as a command, it prints them for
# nbody-submit, so that there is one reader. Values are text: nothing in them is executed.

export LC_ALL=C # in Turkish, i is not between a and z, nor the lower case of I
declare -A setting=()

refuse_setting() {
    echo "nbody: error: $1" >&2
    exit 2
}

# The first file read defines which names exist.
read_settings_file() {
    local file=$1 defines=${#setting[@]} line name value number=0
    local -A given
    local assignment='^([A-Za-z_]+)[[:space:]]*=[[:space:]]*(.*)$'
    local quoted=$'^("([^"]*)"|\'([^\']*)\')[[:space:]]*(#.*)?$'
    while read -r line; do
        number=$((number + 1))
        [[ -z $line || $line == '#'* ]] && continue
        [[ $line =~ $assignment ]] ||
            refuse_setting "$file, line $number: expected NAME = VALUE in UTF-8 text, found '$line'"
        name=${BASH_REMATCH[1],,} value=${BASH_REMATCH[2]}
        [[ $defines == 0 || ${setting[$name]+known} ]] ||
            refuse_setting "$file, line $number: unknown setting $name; see sites/default.conf"
        [[ -z ${given[$name]} ]] ||
            refuse_setting "$file, line $number: $name is also set on line ${given[$name]}"
        given[$name]=$number
        if [[ $value =~ $quoted ]]; then
            value=${BASH_REMATCH[2]}${BASH_REMATCH[3]}
        else
            value=" $value"
            read -r value <<<"${value%%[[:space:]]#*}"
        fi
        setting[$name]=$value
    done < <(sed -e $'1s/^\xef\xbb\xbf//; s/\r$//; s/\r/\\n/g; s/\xc2\xa0/ /g' "$file" |
        tr '\0' '?' && echo)
}

check_setting() {
    [[ ${setting[$1]} =~ ^($2)$ ]] ||
        refuse_setting "$site_file: $1 must be $3, not '${setting[$1]}'"
}

# Takes the name of a file in sites/, or a path. Sets site_file.
read_settings() {
    local sites count='[1-9][0-9]*' time='[0-9]+:[0-5][0-9]:[0-5][0-9]'
    sites=$(realpath "$(dirname "${BASH_SOURCE[0]}")/../sites")
    site_file=$sites/$1.conf
    [[ -f $site_file ]] || site_file=$1
    [[ -f $site_file && -r $site_file ]] || refuse_setting "no site '$1'; give a settings file \
or one of: $(basename -s .conf "$sites"/*.conf | paste -sd' ')"
    site_file=$(realpath -- "$site_file")
    read_settings_file "$sites/default.conf"
    read_settings_file "$site_file"
    setting[scheduler]=${setting[scheduler],,} setting[device]=${setting[device],,}
    check_setting scheduler '|pbs|torque|nqsv|slurm|none' 'pbs, torque, nqsv, slurm or none'
    check_setting device 'gpu|cpu' 'gpu or cpu'
    check_setting gpus_per_node "$count" 'a positive whole number'
    check_setting cores_per_node "$count" 'a positive whole number'
    check_setting gigabytes_per_gpu "|$count" 'a positive whole number'
    check_setting walltime "$time" HH:MM:SS
    check_setting reserve "|$time" HH:MM:SS
}

# Prints a setting with ~, $NAME and ${NAME} replaced. Fails if a variable is empty.
expanded_setting() {
    local rest=${setting[$1]/#\~/\$HOME} done='' name
    local last_variable='^(.*)[$](\{([A-Za-z_][A-Za-z_0-9]*)\}|([A-Za-z_][A-Za-z_0-9]*))(.*)$'
    while [[ $rest =~ $last_variable ]]; do
        rest=${BASH_REMATCH[1]} name=${BASH_REMATCH[3]}${BASH_REMATCH[4]}
        done=$(printenv "$name" | grep .)${BASH_REMATCH[5]}$done || return
    done
    printf '%s\n' "$rest$done"
}

if [[ ${BASH_SOURCE[0]} == "$0" ]]; then
    read_settings "$1"
    echo "file=$site_file"
    for name in "${!setting[@]}"; do
        printf '%s=' "$name"
        expanded_setting "$name" || printf '%s\n' "${setting[$name]}"
    done
fi
