"""Exporting a schedule as a POSIX shell script that runs without Slicewise."""

import re
import shlex
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from textwrap import indent

from slicewise.optimizer.values import Branch, Goal, Schedule, Status, Strategy, places
from slicewise.prover_runner.problems.problem import Language
from slicewise.prover_runner.provers.base import Needs, Prover
from slicewise.prover_runner.provers.output import COMPLAINT, Answer
from slicewise.prover_runner.scripts.awk_features import COUNTS, PROGRAM
from slicewise.prover_runner.scripts.awk_input_check import INPUT_CHECK, NO_ROOM

_PROBLEM = "\0problem"  # a placeholder that no real argument can equal
_FILE = "\0file"
_MOST_SHRINKING = 0.5
_KINDS = {Language.TPTP: "*p", Language.SMTLIB: "smt2"}  # patterns for what the input check prints
_SCRIPT = """\
#!/bin/sh
# A schedule for {budget:g} s on {cores}, written by Slicewise. It needs timeout, awk, grep, sed and mktemp.
# Usage: sh THIS_FILE [--no-proof] [--prover-status] PROBLEM
# It passes on the output of the slice that answers, or for SMT-LIB says sat, unsat or unknown. - reads stdin.
# The exit status is 0 for {wanted}, else 1, and 2 for bad input.
# With --prover-status, the output and the exit status are the prover's own.
# To use another copy of a prover, set {variables}.
{binaries}
proof=yes prover_status=
refuse() {{ printf '%s: %s\\n' "$0" "$1" >&2; exit 2; }}
while [ $# -gt 1 ]; do
    case $1 in --no-proof) proof= ;; --prover-status) prover_status=yes ;; *) break ;; esac
    shift
done
[ $# -eq 1 ] || refuse "usage: sh $0 [--no-proof] [--prover-status] PROBLEM"
timeout=$(command -v timeout || command -v gtimeout) || refuse "needs timeout, from GNU coreutils"
work=$(mktemp -d) || exit 2
trap 'rm -rf "$work"' EXIT
trap 'exit 130' INT TERM HUP
full="{no_room} ${{TMPDIR:-/tmp}}; free some, or set TMPDIR"

# What can be read only once, or only by this process, is copied.
case $1 in -) problem=/dev/stdin ;; -*) problem=./$1 ;; *) problem=$1 ;; esac
[ -e "$problem" ] && [ ! -d "$problem" ] || refuse "$1: not a file"
case $problem in /dev/stdin | /dev/fd/* | /proc/*) stream=yes ;; *) stream= ;; esac
if [ -n "$stream" ] || [ ! -f "$problem" ] || {{ [ -h "$problem" ] && [ "$problem" -ef /dev/stdin ]; }}; then
    if [ "$problem" = /dev/stdin ]; then cat; else cat "$problem"; fi >"$work/stdin" ||
        refuse "$1: cannot be read, or $full"
    problem=$work/stdin
    export TPTP="${{TPTP:-$PWD}}"
fi
found=$(PROBLEM=$problem LC_ALL=C awk -v several={several} {input_check} <"$problem") ||
    refuse "$1: ${{found:-cannot be read}}"
if [ "$problem" = "$work/stdin" ]; then mv "$problem" "$problem.$found" && problem=$problem.$found || exit 2; fi
{counting}
[ "$found" = smt2 ] && [ -z "$prover_status" ] && as_solver=yes || as_solver=
# cvc5 refuses the name that Why3 gives to a logic, and scopes. These mean nothing unless one ends before the question.
if [ "$found" = smt2 ] && grep -aEq '^ *[(](push|set-logic +ALL_SUPPORTED)' "$problem"; then
    scopes='/^ *[(](push|pop)[ 0-9]*[)][[:space:]]*$/d'
    if sed '/^[^;"|]*[(] *check-sat/q' "$problem" | grep -aEq '(^|[(]) *pop'; then scopes=; fi
    sed -E "s/^ *[(]set-logic +ALL_SUPPORTED/(set-logic ALL/; $scopes" "$problem" >"$work/plain.smt2" || refuse "$full"
    problem=$work/plain.smt2
fi

# An SMT solver may skip a command that it cannot read, and then answers about another problem.
has_misread() {{
    [ "$found" = smt2 ] && awk -v complaint={complaint} '/^((un)?sat|unknown)$/ {{ exit }}
        $0 ~ complaint {{ misread = 1; exit }} END {{ exit !misread }}' "$output"
}}

answered() {{
{tests}
    return 1
}}

report() {{ [ -n "$as_solver" ] || echo "% SZS status $1" >>"$output"; }}

# Every core goes through the list, and runs the slices whose output file it is the first to create.
slice() {{
    number=$((number + 1)) && output=$work/$number && prover=$1 && shift
    case $prover:$found in {unread}) true >|"$work/skipped"; return 0 ;; esac
    kill -0 $$ 2>/dev/null || exit
    {{ true >"$output"; }} 2>/dev/null || return 0
    "$timeout" -s KILL "$@" </dev/null >>"$output" 2>&1 &
    wait $! 2>/dev/null
    status=$?
    # A prover does not notice that the disk is full. Results go into the names of empty files, which need no room.
    if [ $status != 137 ] && {{ ! echo >"$output.room" || is_cut_off; }} 2>/dev/null; then
        true >|"$work/full"; kill -s USR1 $$; exit
    elif answered && ! has_misread; then
        {{ true >"$work/answered"; }} 2>/dev/null && true >"$work/answer $number $status $met $word" &&
            kill -s USR1 $$
        exit
    elif [ $status = 137 ]; then true >|"$work/timed_out"
    else true >"$work/failure $number $((status ? status : 1)) 1"
    fi
}}

is_cut_off() {{
    [ $status -lt 128 ] && grep -aq 'SZS output start' "$output" && ! grep -aq 'SZS output end' "$output"
}}

slices() {{
{slices}}}

stop() {{
    trap '' USR1
    kill $cores $! 2>/dev/null
    wait
}}

finish() {{
    for result in "$work/answer "* "$work/full" "$work/timed_out" "$work/failure "* "$work/skipped" ""; do
        [ -e "$result" ] && break
    done
    case ${{result##*/}} in
        full | "") refuse "$full" ;;
        skipped) refuse "no prover of this schedule reads the problem's language" ;;
        timed_out) [ -n "$as_solver" ] && echo unknown || echo '% SZS status Timeout'; exit 1 ;;
    esac
    set -- ${{result##*/}}
    # z3 gives a :reason-unknown even after an answer, and Why3 would then take it for unknown.
    if [ -z "$as_solver" ]; then cat "$work/$2"
    elif [ "$1" = failure ]; then grep -aqx unknown "$work/$2" || cat "$work/$2" >&2; echo unknown
    elif grep -aqx "$5" "$work/$2"; then sed -n "/:reason-unknown/d; /^$5\\$/,\\$p" "$work/$2"
    else echo "$5"
    fi || exit 2
    if [ -n "$prover_status" ]; then exit "$3"; else exit "$4"; fi
}}

number=0 cores=
set -C
trap 'stop; exit 130' INT TERM HUP
trap 'stop; finish' USR1
for _ in {numbers}; do
    (
        before=$!
        trap '[ "$!" = "$before" ] || kill -s KILL -- $! -$! 2>/dev/null; exit' TERM HUP
        slices
    ) &
    cores="$cores $!"
done
wait
finish
"""
_COUNTING = """
read -r {names} <<COUNTS
$(LC_ALL=C awk {program} <"$problem")
COUNTS
[ -n "${first}" ] || exit 2
"""


def _answer_test(answer: Answer, prover: Prover, number: int, goal: Goal) -> str:
    """A line of the script's `answered` function, which returns if the slice's exit status and output show `answer`.

    It sets `met` to the script's exit status and `word` to an SMT solver's answer, and adds any missing SZS line.
    """
    # `?|??` is any status below 100, so a slice that a signal ended does not count.
    codes = answer.exit_codes or (["*"] if answer.by_aborting else ["?", "??"])
    word = "unsat" if answer.status is Status.PROVED else "sat"
    steps = [f'grep -aEq -e {shlex.quote(answer.pattern)} "$output"']
    steps.append(f"met={int(answer.status not in goal.statuses)} word={word}")
    if answer.status is Status.SATISFIABLE and not prover.higher_order_models:
        steps.append("""{ [ "$found" != ho.p ] || ! echo '% SZS status GaveUp' >|"$output"; }""")
    if answer.word:
        steps.append(f"report {answer.word}")
    cases = "|".join(f"{number}:{code}" for code in codes)
    return f"    case $prover:$status in {cases}) {' && '.join(steps)} && return ;; esac"


def _choice(condition: str, then: str, otherwise: str) -> str:
    return f"if [ {condition} ]; then\n{indent(then, '    ')}else\n{indent(otherwise, '    ')}fi\n"


@dataclass(frozen=True)
class Slicing:
    """How a script runs slices: all from the schedule file that `file_of` writes, or else each in a process."""

    file_of: Callable[[Schedule], str] | None = None
    parsing: Mapping[str, float] = field(default_factory=dict)  # by prover, the seconds before a process searches


def _with_parsing(schedule: Schedule, parsing: Mapping[str, float]) -> list[tuple[Strategy, float]]:
    """Adds the time of parsing to each slice, and shrinks the searches to make room. What still does not fit is cut."""
    extras = [parsing.get(strategy.prover, 0.0) for strategy in schedule.strategies]
    room = schedule.budget * schedule.cores - sum(extras)
    scale = min(max(room / sum(part.seconds for part in schedule.slices), _MOST_SHRINKING), 1)
    digits = 4 if any(extras) else 6
    lengths = [round(part.seconds * scale + extra, digits) for part, extra in zip(schedule.slices, extras, strict=True)]
    starts = (start for start, _ in places(lengths, schedule.cores))
    cut = (min(seconds, round(schedule.budget - start, 6)) for seconds, start in zip(lengths, starts, strict=True))
    timed = zip(schedule.strategies, cut, extras, strict=True)
    return [(strategy, seconds) for strategy, seconds, extra in timed if seconds > extra]


@dataclass(frozen=True)
class _Body:
    """Writes the body of the script's `slices` function. A prover's number is its place in `provers`, from 1."""

    provers: Sequence[Prover]
    needs: Needs
    slicing: Slicing

    def _call(self, prover: Prover, seconds: float, command: Sequence[str]) -> str:
        number = self.provers.index(prover) + 1
        _, *arguments = prover.with_problem(command, _PROBLEM)
        words = ({_PROBLEM: '"$problem"', _FILE: '"$file"'}.get(word) or shlex.quote(word) for word in arguments)
        return f'slice {number} {seconds:g} "$prover{number}" {" ".join(words)}\n'

    def _slice(self, strategy: Strategy, seconds: float, proof: bool) -> str:
        prover = next((prover for prover in self.provers if prover.name == strategy.prover), self.provers[0])
        command = prover.command(strategy, proof and not prover.proves_apart)
        return self._call(prover, seconds, prover.for_seconds(command, seconds))

    def _calls(self, schedule: Schedule, proof: bool) -> str:
        """A call for each slice. One of the prover's own modes, or a file, is a single slice with the whole budget."""
        prover = self.provers[0]
        if schedule.portfolio:
            commands = prover.baselines(self.needs, schedule.budget, proof and not prover.proves_apart, schedule.cores)
            return self._call(prover, schedule.budget, commands[schedule.portfolio])
        if self.slicing.file_of:
            return self._call(prover, schedule.budget, prover.schedule_command(Path(_FILE), schedule, proof))
        return "".join(self._slice(*timed, proof) for timed in _with_parsing(schedule, self.slicing.parsing))

    def of(self, rule: Schedule | Branch) -> str:
        if isinstance(rule, Branch):
            return _choice(
                f'"${COUNTS[rule.feature]}" -le {rule.threshold}', self.of(rule.at_most), self.of(rule.above)
            )
        proving, plain = self._calls(rule, True), self._calls(rule, False)
        calls = plain if proving == plain else _choice('-n "$proof"', proving, plain)
        if rule.portfolio or not self.slicing.file_of:
            return calls
        lines = "".join(f" \\\n    {shlex.quote(line)}" for line in self.slicing.file_of(rule).splitlines())
        return f"""file=$(mktemp "$work/XXXXXX") && printf '%s\\n'{lines} >|"$file" || exit\n{calls}"""


def shell_script(
    provers: Sequence[Prover],
    needs: Needs,
    rule: Schedule | Branch,
    several_conjectures: bool = False,
    slicing: Slicing | None = None,
) -> str:
    """Returns a script that runs one schedule, or the schedule that a tree of branches picks for the problem.

    The script refuses a problem with several conjectures, unless `several_conjectures` is set. The prover then treats
    them as a disjunction.
    """
    schedule = rule.schedules()[0] if isinstance(rule, Branch) else rule  # all have the same budget and cores
    counting = _COUNTING.format(names=" ".join(COUNTS), program=shlex.quote(PROGRAM), first=COUNTS[0])
    numbered = list(enumerate(provers, start=1))
    variables = [f"PROVER_{re.sub('[^A-Z0-9]', '_', p.name.upper())}" if provers[1:] else "PROVER" for p in provers]
    binaries = (f"prover{n}=${{{variables[n - 1]}:-{shlex.quote(prover.binary)}}}" for n, prover in numbered)
    unread = [f"{n}:{kind}" for n, p in numbered for language, kind in _KINDS.items() if language not in p.languages]
    return _SCRIPT.format(
        budget=schedule.budget,
        cores=f"{schedule.cores} cores" if schedule.cores > 1 else "1 core",
        numbers=" ".join(map(str, range(schedule.cores))),
        wanted={Goal.PROOF: "a proof", Goal.MODEL: "a model", Goal.ANY: "a proof or a model"}[needs.goal],
        no_room=NO_ROOM,
        several=int(several_conjectures),
        input_check=shlex.quote(INPUT_CHECK),
        variables=" or ".join(variables),
        binaries="\n".join(binaries),
        unread="|".join(unread) or "none",
        complaint=shlex.quote(COMPLAINT),
        counting=counting if isinstance(rule, Branch) else "",
        tests="\n".join(
            _answer_test(answer, prover, n, needs.goal) for n, prover in numbered for answer in prover.answers
        ),
        slices=indent(_Body(provers, needs, slicing or Slicing()).of(rule), "    "),
    )
