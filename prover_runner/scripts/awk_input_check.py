"""The awk program with which an exported script refuses input on which a prover would give a false verdict.

Provers call a file with no formula satisfiable, let a comment run past a bare carriage return, prove just one of
several goals, answer only the first of several `check-sat`, and (Vampire) keep assertions across a `reset`. SMT
solvers print what the script tells them to `echo`.

The program reads the problem on stdin, and its path from `$PROBLEM`. For such input it prints the cause and exits with
1. Otherwise it prints a file suffix for the problem: `p`, `ho.p` if it is higher-order, or `smt2`. With `-v several=1`
it accepts several conjectures. It looks for includes beside the including file, in `$TPTP` and in the working
directory.
"""

from slicewise.prover_runner.provers.base import HIGHER_ORDER_BINDER

NO_ROOM = "there is no room in the temporary folder"  # how a script reports a full disk
INPUT_CHECK = r"""
function without_comments(rest,   text, at, mark) {
    if (!inside && !index(rest, "/*")) { gsub(quoted, "x", rest); sub(/[%#].*/, "", rest); return rest }
    while (rest != "") {
        if (inside) { if (!(at = index(rest, "*/"))) break; rest = substr(rest, at + 2); inside = 0; continue }
        if (!match(rest, "[%#]|/[*]|" quoted)) return text rest
        mark = substr(rest, RSTART, 1); text = text substr(rest, 1, RSTART - 1); rest = substr(rest, RSTART + RLENGTH)
        if (mark == "/") inside = 1; else if (mark ~ /[%#]/) break; else text = text "x"
    }
    return text
}
function read_file(path,   line, status) {
    while ((status = (getline line < path)) > 0) read_tptp(line, path)
    close(path)
    return status == 0
}
function read_tptp(line, path,   text, name) {
    if (line ~ /\r[^\r]/) bare_returns = 1
    if ((text = without_comments(line)) !~ /[^ \t\r]/) return
    if (text ~ /^[ \t]*include\(x\)\.[ \t\r]*$/ && match(line, quoted)) {
        name = substr(line, RSTART + 1, RLENGTH - 2); sub("[^/]*$", "", path)
        if (seen[name]++ || read_file(path name) || read_file(ENVIRON["TPTP"] "/" name) || read_file("./" name)) return
    }
    formulas = 1; recent = recent text
    if (text ~ /thf[ \t]*\(/) thf = 1
    if (thf && recent ~ /BINDER/) higher_order = 1
    if (text ~ /conjecture|question/) {
        gsub(/[ \t\r]/, "", recent)
        goals += gsub(/\.(fof|tff|thf|tcf|cnf)\([^,()]*,(conjecture|question)(,|$)/, "x", recent)
    }
    if (length(recent) > 400) recent = substr(recent, length(recent) - 300)
}
BEGIN { quoted = "\047[^\047]*\047|\"[^\"]*\""; recent = "." }
!language && match($0, /[^ \t\r]/) { language = substr($0, RSTART, 1) ~ /[(;]/ ? "smt2" : "p" }
language == "p" { read_tptp($0, ENVIRON["PROBLEM"]) }
language == "smt2" {
    if (/\r[^\r]/) bare_returns = 1
    if (/^[^;]*echo/) has_echo = 1
    if (has_echo && /(^|")(un)?sat("|\r?$)/) echoes = 1
    gsub(/"[^"]*"|\|[^|]*\|/, "x"); sub(/;.*/, "")
    claims += gsub(/\([ \t]*assert-(not|synth)/, "(assert")
    if (/check-sat-assuming/) formulas++
    asked += gsub(/\([ \t]*check-sat/, "(ask"); formulas += gsub(/\([ \t]*assert/, "(claim")
    if (formulas && /\([ \t]*reset/) reset = 1
    if (reset && !answered && /\(ask/) incremental = 1
    answered = asked
}
END {
    if (bare_returns) cause = "has lines that end in a bare carriage return; convert them"
    else if (!formulas) cause = "holds no formula"
    else if (claims > 1 || goals > 1 && !several) cause = "has several conjectures; join them with & (all) or | (any)"
    else if (asked > 1 || incremental) cause = "is incremental; give it one check-sat, and no reset before that"
    else if (echoes) cause = "echoes what looks like an answer; remove that command"
    print cause ? cause : higher_order ? "ho.p" : language
    exit cause != ""
}
""".replace("BINDER", HIGHER_ORDER_BINDER)
