"""The awk program with which an exported script refuses input on which a prover would give a false verdict.

Provers call a file with no formula satisfiable, prove just one of several conjectures, answer only the first of several
`check-sat`, and (Vampire) keep assertions across a `reset`. The program prints the cause and fails, or else prints the
suffix for the problem's language. With `several=1` it lets several conjectures through.
"""

NO_ROOM = "there is no room in the temporary folder"  # how a script reports a full disk
SCREEN = r"""
BEGIN { quoted = "\047[^\047]*\047|\"[^\"]*\"" }
!language && match($0, /[^ \t\r]/) { language = substr($0, RSTART, 1) ~ /[(;]/ ? "smt2" : "p" }
language == "smt2" {
    gsub(/"[^"]*"|\|[^|]*\|/, "x"); sub(/;.*/, "")
    asked += gsub(/\([ \t]*check-sat/, "(ask"); formulas += gsub(/\([ \t]*assert/, "(claim")
    if (formulas && /\([ \t]*reset/) reset = 1
    if (reset && !answered && /\(ask/) incremental = 1
    answered = asked
}
language == "p" {
    rest = $0; text = ""
    if (!inside && !index(rest, "/*")) { gsub(quoted, "x", rest); sub(/[%#].*/, "", rest); text = rest; rest = "" }
    while (rest != "") {
        if (inside) { if (!(at = index(rest, "*/"))) break; rest = substr(rest, at + 2); inside = 0; continue }
        if (!match(rest, "[%#]|/[*]|" quoted)) { text = text rest; break }
        mark = substr(rest, RSTART, 1); text = text substr(rest, 1, RSTART - 1); rest = substr(rest, RSTART + RLENGTH)
        if (mark == "/") inside = 1; else if (mark ~ /[%#]/) break; else text = text "x"
    }
    if (text !~ /[^ \t\r]/) next
    formulas = 1
    if (text ~ /conjecture|question/) {
        head = before text; gsub(/[ \t\r]/, "", head)
        found = gsub(/(^|\.)(fof|tff|thf|tcf|cnf)\([^,()]*,(conjecture|question)(,|$)/, "", head)
        if (found) { goals += found; before = ""; if (text !~ /\.[ \t\r]*$/) text = "x" }
    }
    before = text ~ /\.[ \t\r]*$/ || length(before text) > 400 ? "." : before text
}
END {
    if (!formulas) cause = "holds no formula"
    else if (goals > 1 && !several) cause = "has several conjectures; join them with & (all) or | (any)"
    else if (asked > 1 || incremental) cause = "is incremental; give it one check-sat, and no reset before that"
    print cause ? cause : language
    exit cause != ""
}
"""
