#!/bin/sh
# man_page.sh NAME SECTION PROGRAM MANUAL-FOLDER
# Prints a man page, made from the pages in doc/ and from the program's --help.
set -eu

name=$1 section=$2 program=$3 manual=$4
here=$(dirname "$0")

# A page of doc/, with its title replaced.
page() {
    printf '\n## %s\n' "$2"
    sed 1d "doc/$1.md"
}

options() {
    commands=$("$program" --complete '' | sed 1d | cut -f 1)
    for command in '' $commands; do
        echo "COMMAND ${command:-linescope}"
        "$program" ${command:+"$command"} --help
    done | awk -f "$here/options.awk"
}

linescope() {
    printf '## Name\n\nlinescope - find the cache lines that threads fight over\n\n'
    printf '## Synopsis\n\n```\n'
    "$program" --help | sed -n '/^  linescope/,/^$/s/^  //p'
    printf '```\n'
    page commands Description
    printf '\n## Options\n\n'
    options
    page permissions Permissions
    printf '\n## See also\n\n`linescope-config`(5), `perf-c2c`(1)\n\n'
}

linescope_config() {
    printf '## Name\n\nlinescope-config - settings, keymaps and themes of linescope\n'
    page config Description
    printf '\n## See also\n\n`linescope`(1)\n\n'
}

version=$("$program" --version)
text=$(if [ "$name" = linescope ]; then linescope; else linescope_config; fi)
day=$(date -u -d "@${SOURCE_DATE_EPOCH:-$(date +%s)}" +%F)
printf '.TH %s %s %s "%s"\n' "$(echo "$name" | tr '[:lower:]' '[:upper:]')" "$section" "$day" "$version"
printf '%s\n\nThe tutorial and the other pages are in `%s/doc`.\n' "$text" "$manual" |
    LC_ALL=C awk -f "$here/roff.awk"
