# From each command's --help, after a line "COMMAND name", to one Markdown table of all the flags.

$1 == "COMMAND" { command = $2; commands++ }

match($0, /^  (-., |    )--[^ ]+( [^ ]+)?/) {
    usage = substr($0, 1, RLENGTH)
    help = substr($0, RLENGTH + 1)
    sub(/^ +/, "", usage)
    sub(/^ +/, "", help)
    gsub(/\|/, "\\|", help)
    row = "| `" usage "` | " help
    if (!(row in count))
        rows[++total] = row
    where[row] = where[row] (count[row]++ ? ", " : "") command
}

END {
    print "Under each flag are the commands that take it; linescope stands for the workbench.\n"
    print "| Flag | Does | In |\n|---|---|---|"
    for (i = 1; i <= total; i++)
        print rows[i] " | " (count[rows[i]] == commands ? "all" : where[rows[i]]) " |"
}
