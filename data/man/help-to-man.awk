# GLib's --help is paragraphs: the usage, a summary, lists under headings, and details.
function roff(text) {
    gsub(/\\/, "\\e", text)
    gsub(/-/, "\\-", text)
    return "\\&" text
}

BEGIN { RS = ""; FS = "\n" }

NR == 1 { usage = $2; sub(/^ +/, "", usage); next }

NR == 2 {
    print ".TH " toupper(name) " 1 \"\" \"Kymo " version "\" \"User Commands\""
    print ".SH NAME\n" name " \\- " $1 "\n.SH SYNOPSIS\n" roff(usage)
    next
}

$1 ~ /^[A-Z][A-Za-z ]*:$/ && $2 ~ /^  / {
    heading = $1 ~ /Options/ ? "OPTIONS" : toupper(substr($1, 1, length($1) - 1))
    if (heading != section)
        print ".SH " (section = heading)
    for (i = 2; i <= NF; i++) {
        line = substr($i, 3)
        if (match(line, /  +/) || match(line, / /))
            print ".TP\n.B \"" roff(substr(line, 1, RSTART - 1)) "\"\n" roff(substr(line, RSTART + RLENGTH))
    }
    next
}

{
    if (section != "NOTES")
        print ".SH " (section = "NOTES")
    print ".PP\n.nf"
    for (i = 1; i <= NF; i++)
        print roff($i)
    print ".fi"
}

END {
    print ".SH SEE ALSO"
    count = split(others, pages, " ")
    for (i = 1; i <= count; i++)
        print ".BR " pages[i] " (1)" (i < count ? "," : "")
}
