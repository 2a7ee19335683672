"""A schedule as a POSIX shell script."""

import shlex
from collections.abc import Sequence

from optimizer.values import Schedule
from prover_runner.provers.base import Answer, Needs, Prover

_PROBLEM = "\0problem"
_HEAD = """\
#!/bin/sh
# A schedule for {budget:g} s, written by Slicewise. It needs timeout, grep and mktemp.
# Usage: sh THIS_FILE [--no-proof] PROBLEM
# It passes on the output and exit status of the slice that answers. PROVER names another copy of the prover.
prover={binary}
prover=${{PROVER:-$prover}}
proof=yes
if [ "$1" = --no-proof ]; then proof=; shift; fi
if [ $# -ne 1 ]; then echo "usage: sh $0 [--no-proof] PROBLEM" >&2; exit 2; fi
case $1 in -*) problem=./$1 ;; *) problem=$1 ;; esac

output=$(mktemp) || exit 2
running= timed_out=
trap 'rm -f "$output"' EXIT
trap '[ -z "$running" ] || kill "$running" 2>/dev/null; exit 130' INT TERM HUP

answered() {{
{tests}
    return 1
}}

slice() {{
    timeout -s KILL "$@" </dev/null >"$output" 2>&1 &
    running=$!
    wait "$running" 2>/dev/null
    status=$? running=
    if [ $status = 137 ]; then timed_out=yes
    elif answered; then cat "$output"; exit $status
    fi
}}

"""
_TAIL = """
if [ -n "$timed_out" ]; then echo '% SZS status Timeout'; exit 1; fi
cat "$output"
exit $((status ? status : 1))
"""


def _test(answer: Answer) -> str:
    codes = "|".join(map(str, answer.exit_codes)) if answer.exit_codes else "?|??"
    return f'    case $status in {codes}) grep -aEq -e {shlex.quote(answer.pattern)} "$output" && return ;; esac'


def _line(prover: Prover, seconds: float, command: Sequence[str]) -> str:
    words = (
        '"$problem"' if word == _PROBLEM else shlex.quote(word) for word in prover.with_problem(command, _PROBLEM)[1:]
    )
    return f'slice {seconds:g} "$prover" {" ".join(words)}'


def shell_script(prover: Prover, needs: Needs, schedule: Schedule) -> str:
    def lines(proof: bool) -> str:
        if schedule.portfolio:
            slices = [(schedule.budget, prover.baselines(needs, schedule.budget, proof)[schedule.portfolio])]
        else:
            slices = [(part.seconds, prover.command(part.strategy, proof)) for part in schedule.slices]
        return "".join(f"    {_line(prover, seconds, command)}\n" for seconds, command in slices)

    tests = "\n".join(map(_test, prover.answers))
    head = _HEAD.format(budget=schedule.budget, binary=shlex.quote(prover.binary), tests=tests)
    return f'{head}if [ -n "$proof" ]; then\n{lines(True)}else\n{lines(False)}fi\n{_TAIL}'
