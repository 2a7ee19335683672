"""Exporting a schedule as a POSIX shell script that runs without Slicewise."""

import shlex
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from textwrap import indent

from slicewise.optimizer.values import Branch, Goal, Schedule, Status, Strategy, places
from slicewise.prover_runner.provers.base import Needs, Prover
from slicewise.prover_runner.provers.output import Answer
from slicewise.prover_runner.scripts.awk_features import COUNTS, PROGRAM
from slicewise.prover_runner.scripts.awk_input_check import INPUT_CHECK, NO_ROOM

_PROBLEM = "\0problem"  # a placeholder that no real argument can equal
_FILE = "\0file"
_MOST_SHRINKING = 0.5
_SCRIPT = """\
#!/bin/sh
# A schedule for {budget:g} s on {cores}, written by Slicewise. It needs timeout, awk, grep and mktemp.
# Usage: sh THIS_FILE [--no-proof] [--prover-status] PROBLEM
# It passes on the output of the slice that answers. - reads stdin, and PROVER names another copy of the prover.
# The exit status is 0 for {wanted}, else 1, and 2 for bad input. With --prover-status it is the prover's own.
prover={binary}
prover=${{PROVER:-$prover}}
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
answered() {{
{tests}
    return 1
}}

# Every core goes through the list, and runs the slices whose output file it is the first to create.
slice() {{
    number=$((number + 1)) && output=$work/$number
    kill -0 $$ 2>/dev/null || exit
    {{ true >"$output"; }} 2>/dev/null || return 0
    "$timeout" -s KILL "$@" </dev/null >>"$output" 2>&1 &
    wait $! 2>/dev/null
    status=$?
    # A prover does not notice that the disk is full. Results go into the names of empty files, which need no room.
    if [ $status != 137 ] && {{ ! echo >"$output.room" || is_cut_off; }} 2>/dev/null; then
        true >|"$work/full"; kill -s USR1 $$; exit
    elif answered; then
        {{ true >"$work/answered"; }} 2>/dev/null && true >"$work/answer $number $status $met" && kill -s USR1 $$; exit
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
    for result in "$work/answer "* "$work/full" "$work/timed_out" "$work/failure "* ""; do
        [ -e "$result" ] && break
    done
    case ${{result##*/}} in
        full | "") refuse "$full" ;;
        timed_out) echo '% SZS status Timeout'; exit 1 ;;
    esac
    set -- ${{result##*/}}
    cat "$work/$2" || exit 2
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


def _answer_test(answer: Answer, prover: Prover, goal: Goal) -> str:
    """A line of the script's `answered` function, which returns if the slice's exit status and output show `answer`.

    It sets `met` to the script's exit status, and adds the SZS line if the prover prints none.
    """
    # `?|??` is any status below 100, so a slice that a signal ended does not count. E's answer by aborting needs `*`.
    unlisted = "*" if answer.word else "?|??"
    codes = "|".join(map(str, answer.exit_codes or ())) or unlisted
    steps = [f'grep -aEq -e {shlex.quote(answer.pattern)} "$output"', f"met={int(answer.status not in goal.statuses)}"]
    if answer.status is Status.SATISFIABLE and not prover.higher_order_models:
        steps.append("""{ [ "$found" != ho.p ] || ! echo '% SZS status GaveUp' >|"$output"; }""")
    if answer.word:
        steps.append(f"echo '% SZS status {answer.word}' >>\"$output\"")
    return f"    case $status in {codes}) {' && '.join(steps)} && return ;; esac"


def _slice_call(prover: Prover, seconds: float, command: Sequence[str]) -> str:
    _, *arguments = prover.with_problem(command, _PROBLEM)
    words = ({_PROBLEM: '"$problem"', _FILE: '"$file"'}.get(word) or shlex.quote(word) for word in arguments)
    return f'slice {seconds:g} "$prover" {" ".join(words)}\n'


def _choice(condition: str, then: str, otherwise: str) -> str:
    return f"if [ {condition} ]; then\n{indent(then, '    ')}else\n{indent(otherwise, '    ')}fi\n"


@dataclass(frozen=True)
class Slicing:
    """How a script runs slices: all from the schedule file that `file_of` writes, or else each in a process."""

    file_of: Callable[[Schedule], str] | None = None
    parsing: float = 0.0  # the seconds that each process needs before it searches


def _with_parsing(schedule: Schedule, parsing: float) -> list[tuple[Strategy, float]]:
    """Adds the time of parsing to each slice, and shrinks the searches to make room. What still does not fit is cut."""
    room = schedule.budget * schedule.cores - parsing * len(schedule.slices)
    scale = min(max(room / sum(part.seconds for part in schedule.slices), _MOST_SHRINKING), 1)
    lengths = [round(part.seconds * scale + parsing, 4 if parsing else 6) for part in schedule.slices]
    timed = zip(schedule.strategies, lengths, places(lengths, schedule.cores), strict=True)
    cut = ((strategy, min(seconds, round(schedule.budget - start, 6))) for strategy, seconds, (start, _) in timed)
    return [(strategy, seconds) for strategy, seconds in cut if seconds > parsing]


def _slice_calls(prover: Prover, needs: Needs, schedule: Schedule, slicing: Slicing, proof: bool) -> str:
    """A call for each slice. One of the prover's own modes, or a file, is a single slice with the whole budget."""
    if schedule.portfolio:
        commands = prover.baselines(needs, schedule.budget, proof, schedule.cores)
        return _slice_call(prover, schedule.budget, commands[schedule.portfolio])
    if slicing.file_of:
        return _slice_call(prover, schedule.budget, prover.schedule_command(Path(_FILE), schedule, proof))
    slices = ((seconds, prover.command(s, proof)) for s, seconds in _with_parsing(schedule, slicing.parsing))
    return "".join(_slice_call(prover, seconds, prover.for_seconds(command, seconds)) for seconds, command in slices)


def _body(prover: Prover, needs: Needs, rule: Schedule | Branch, slicing: Slicing) -> str:
    """The body of the script's `slices` function."""
    if isinstance(rule, Branch):
        sides = (_body(prover, needs, side, slicing) for side in (rule.at_most, rule.above))
        return _choice(f'"${COUNTS[rule.feature]}" -le {rule.threshold}', *sides)
    calls = _choice('-n "$proof"', *(_slice_calls(prover, needs, rule, slicing, proof) for proof in (True, False)))
    if rule.portfolio or not slicing.file_of:
        return calls
    lines = "".join(f" \\\n    {shlex.quote(line)}" for line in slicing.file_of(rule).splitlines())
    return f"""file=$(mktemp "$work/XXXXXX") && printf '%s\\n'{lines} >|"$file" || exit\n{calls}"""


def shell_script(
    prover: Prover,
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
    return _SCRIPT.format(
        budget=schedule.budget,
        cores=f"{schedule.cores} cores" if schedule.cores > 1 else "1 core",
        numbers=" ".join(map(str, range(schedule.cores))),
        wanted={Goal.PROOF: "a proof", Goal.MODEL: "a model", Goal.ANY: "a proof or a model"}[needs.goal],
        no_room=NO_ROOM,
        several=int(several_conjectures),
        input_check=shlex.quote(INPUT_CHECK),
        binary=shlex.quote(prover.binary),
        counting=counting if isinstance(rule, Branch) else "",
        tests="\n".join(_answer_test(answer, prover, needs.goal) for answer in prover.answers),
        slices=indent(_body(prover, needs, rule, slicing or Slicing()), "    "),
    )
