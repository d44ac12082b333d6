# From the Markdown of doc/ to man macros: headings, paragraphs, lists, tables and code.

function escaped(text) {
    gsub(/\\/, "\\e", text)
    gsub(/-/, "\\-", text)
    gsub(/'/, "\\(aq", text)
    gsub(/~/, "\\(ti", text)
    return text ~ /^\./ ? "\\&" text : text
}

function without_links(text,    label, target) {
    while (match(text, /\[[^]]+\]\([^)]+\)/)) {
        label = target = substr(text, RSTART + 1, RLENGTH - 2)
        sub(/\].*/, "", label)
        sub(/.*\]\(/, "", target)
        sub(/#.*/, "", target)
        text = substr(text, 1, RSTART - 1) label (target ~ /\.md$/ ? " (" target ")" : "") \
            substr(text, RSTART + RLENGTH)
    }
    return text
}

# Code may run on to the next line.
function styled(text) {
    text = escaped(without_links(text))
    while (sub(/`/, is_bold ? "\\fR" : "\\fB\\%", text))
        is_bold = !is_bold
    return text
}

# A row is a tagged paragraph, since a wide table would not fit a terminal.
function print_row(line,    cells, count, i) {
    gsub(/\\\|/, "\001", line)
    count = split(line, cells, / *\| */) - 1
    for (i = 2; i <= count; i++) {
        gsub(/\001/, "|", cells[i])
        if (!in_table)
            titles[i] = cells[i]
        else if (i == 2)
            print ".TP\n" styled(cells[i])
        else if (cells[i] != "")
            print (i > 3 ? ".br\n" styled(titles[i]) ": " : "") styled(cells[i])
    }
    in_table = 1
}

NR == 1 { print ".nh\n.ad l" }
/^[`|]/ { follows_heading = 0 }
/^```/ { in_code = !in_code; print in_code ? ".IP\n.EX" : ".EE"; next }
in_code { print escaped($0); next }
/^\|[-|: ]+$/ { next }
/^\|/ { print_row($0); next }
/^$/ { in_table = 0; wants_paragraph = !follows_heading; next }
sub(/^## /, "") { print ".SH " styled(toupper($0)); follows_heading = 1; wants_paragraph = 0; next }
sub(/^###+ /, "") { print ".SS " styled($0); follows_heading = 1; wants_paragraph = 0; next }
sub(/^- /, "") { print ".IP \\(bu 3"; wants_paragraph = 0 }
/^[0-9]+\. / { print ".IP " $1 " 4"; sub(/^[^ ]+ /, ""); wants_paragraph = 0 }
{
    sub(/^ +/, "")
    print (wants_paragraph ? ".PP\n" : "") styled($0)
    wants_paragraph = follows_heading = 0
}
