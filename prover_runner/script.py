"""A schedule as a POSIX shell script."""

import shlex
from collections.abc import Iterator, Sequence
from textwrap import indent

from optimizer.values import Branch, Schedule
from prover_runner.counting import COUNTS, PROGRAM
from prover_runner.provers.base import Answer, Needs, Prover

_PROBLEM = "\0problem"
_SCRIPT = """\
#!/bin/sh
# A schedule for {budget:g} s on {cores}, written by Slicewise. It needs timeout, grep and mktemp{tools}.
# Usage: sh THIS_FILE [--no-proof] PROBLEM
# It passes on the output and exit status of the slice that answers. PROVER names another copy of the prover.
prover={binary}
prover=${{PROVER:-$prover}}
proof=yes
if [ "$1" = --no-proof ]; then proof=; shift; fi
if [ $# -ne 1 ]; then echo "usage: sh $0 [--no-proof] PROBLEM" >&2; exit 2; fi
timeout=$(command -v timeout || command -v gtimeout) || {{ echo "$0: needs timeout, from GNU coreutils" >&2; exit 2; }}
case $1 in -*) problem=./$1 ;; *) problem=$1 ;; esac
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
    if [ $status = 137 ]; then true >|"$work/timed_out"
    elif answered; then {{ echo $number $status >"$work/answer"; }} 2>/dev/null && kill -s USR1 $$; exit
    else echo $number $((status ? status : 1)) >|"$work/failure"
    fi
}}

slices() {{
{slices}}}

stop() {{
    trap '' USR1
    kill $cores $! 2>/dev/null
    wait
}}

finish() {{
    if [ -s "$work/answer" ]; then read -r number status <"$work/answer"
    elif [ -e "$work/timed_out" ]; then echo '% SZS status Timeout'; exit 1
    else read -r number status <"$work/failure"
    fi
    cat "$work/$number"
    exit "$status"
}}

work=$(mktemp -d) || exit 2
number=0 cores=
set -C
trap 'rm -rf "$work"' EXIT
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


def _test(answer: Answer) -> str:
    codes = "|".join(map(str, answer.exit_codes)) if answer.exit_codes else "?|??"
    return f'    case $status in {codes}) grep -aEq -e {shlex.quote(answer.pattern)} "$output" && return ;; esac'


def _line(prover: Prover, seconds: float, command: Sequence[str]) -> str:
    words = (
        '"$problem"' if word == _PROBLEM else shlex.quote(word) for word in prover.with_problem(command, _PROBLEM)[1:]
    )
    return f'slice {seconds:g} "$prover" {" ".join(words)}\n'


def _choice(condition: str, then: str, otherwise: str) -> str:
    return f"if [ {condition} ]; then\n{indent(then, '    ')}else\n{indent(otherwise, '    ')}fi\n"


def _lines(prover: Prover, needs: Needs, schedule: Schedule, proof: bool) -> Iterator[str]:
    if schedule.portfolio:
        commands = prover.baselines(needs, schedule.budget, proof, schedule.cores)
        yield _line(prover, schedule.budget, commands[schedule.portfolio])
    else:
        yield from (_line(prover, part.seconds, prover.command(part.strategy, proof)) for part in schedule.slices)


def _body(prover: Prover, needs: Needs, rule: Schedule | Branch) -> str:
    if isinstance(rule, Branch):
        sides = (_body(prover, needs, side) for side in (rule.at_most, rule.above))
        return _choice(f'"${COUNTS[rule.feature]}" -le {rule.threshold}', *sides)
    return _choice('-n "$proof"', *("".join(_lines(prover, needs, rule, proof)) for proof in (True, False)))


def shell_script(prover: Prover, needs: Needs, rule: Schedule | Branch) -> str:
    schedule, branches = (rule.schedules()[0], True) if isinstance(rule, Branch) else (rule, False)
    return _SCRIPT.format(
        budget=schedule.budget,
        cores=f"{schedule.cores} core{'s' * (schedule.cores > 1)}",
        numbers=" ".join(map(str, range(schedule.cores))),
        tools=", and awk" * branches,
        binary=shlex.quote(prover.binary),
        counting=_COUNTING.format(names=" ".join(COUNTS), program=shlex.quote(PROGRAM), first=COUNTS[0]) * branches,
        tests="\n".join(map(_test, prover.answers)),
        slices=indent(_body(prover, needs, rule), "    "),
    )
