"""Documents as text. Lines are never wrapped, so that strategies and commands can be copied."""

import json
import re
import shlex
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

Document = dict[str, Any]
_NAMES_SHOWN = 3


def printable(text: str) -> str:
    """Keeps a name from steering the terminal."""
    return re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]", "\N{REPLACEMENT CHARACTER}", text)


def show(document: Document, as_json: bool, render: Callable[[Document], Iterable[str]]) -> None:
    print(json.dumps(document, indent=1) if as_json else printable("\n".join(render(document))), flush=True)


def columns(rows: Sequence[Sequence[object]]) -> Iterator[str]:
    widths = [max(len(str(cell)) for cell in column) for column in zip(*rows, strict=True)]
    for row in rows:
        yield "  " + "  ".join(str(cell).ljust(width) for cell, width in zip(row, widths, strict=True)).rstrip()


def _some(names: Sequence[str]) -> str:
    more = f" and {len(names) - _NAMES_SHOWN} more" if len(names) > _NAMES_SHOWN else ""
    return ", ".join(names[:_NAMES_SHOWN]) + more


def _conflicts(conflicts: Sequence[Document]) -> Iterator[str]:
    for conflict in conflicts:
        sides = [f"{side} by {_some(conflict[side])}" for side in ("proved", "satisfiable") if conflict[side]]
        sides += [f"{conflict['header']} by its header"] if conflict["header"] else []
        fate = "settled by a ban" if conflict["scored"] else "left out of the scoring"
        yield f"Conflict on {conflict['problem']}, {fate}: {'; '.join(sides)}"


def _refused(refused: Sequence[Document], kind: str) -> Iterator[str]:
    if refused:
        names = _some([entry["problem"] for entry in refused])
        yield f"The prover refuses {len(refused)} {kind} problems ({names}). The first: {refused[0]['message']}"


def caveat_lines(document: Document) -> Iterator[str]:
    schedule = document["schedule"]
    for ban in document["soundness"]["banned"]:
        yield f"Banned {ban['strategy']}: {ban['reason']}"
    yield from _conflicts(document["soundness"]["conflicts"])
    if "fallback" in document:
        yield f"{document['fallback']}, so this is the schedule for all problems."
    if settings := document.get("method_settings"):
        yield f"{document['method']}: " + ", ".join(
            f"{name.replace('_', ' ')} {value}" for name, value in settings.items()
        )
    if not schedule["learned"]:
        kept = f"the prover's own {schedule['portfolio']} mode" if schedule["portfolio"] else "the starting schedule"
        more = shlex.join(["slicewise", "resume", document["name"], "--train-time", "DURATION"])
        yield f"Training has not shown a schedule that beats {kept}, so that is kept."
        yield f"It takes more problems, or more time: {more}"


def schedule_lines(document: Document) -> Iterator[str]:
    schedule = document["schedule"]
    yield from caveat_lines(document)
    parallel = schedule["cores"] > 1
    whose = "This problem's schedule" if schedule["per_problem"] else "Schedule"
    yield f"{whose} for {schedule['budget']:g} s" + f" on {schedule['cores']} cores" * parallel + ":"
    rows = [
        (
            *(part["core"] + 1, f"{part['start']:g}") * parallel,
            f"{part['seconds']:g}{'*' * part['extrapolated']}",
            "" if part["gain"] is None else f"{part['gain']:.1%}",
            part["strategy"],
        )
        for part in schedule["slices"]
    ]
    yield from columns([(*("core", "start") * parallel, "seconds", "adds", "strategy"), *rows])
    if any(part["extrapolated"] for part in schedule["slices"]):
        yield "  * longer than any limit at which the strategy was measured"


def evaluation_lines(evaluation: Document) -> Iterator[str]:
    count = evaluation["problems"]
    yield f"Held out, {count} problems at {evaluation['budget']:g} s each:"
    rows: list[Sequence[object]] = [
        ("", "solved", "proofs", "models", "errors", "the schedule's lead in points (95% interval)")
    ]
    for name, result in evaluation["contenders"].items():
        lead = ""
        if "lead" in result:
            low, high = (f"{100 * bound:+.1f}" for bound in result["interval"])
            lead = f"{100 * result['lead']:+.1f} ({low} to {high}); wins {result['wins']}, loses {result['losses']}"
        solved = f"{result['solved']} ({result['solved'] / max(count, 1):.1%})"
        rows.append((name, solved, result["proofs"], result["models"], result["errors"], lead))
    yield from columns(rows)
    for name, result in evaluation["contenders"].items():
        if spread := result.get("shuffled"):
            counts = spread["solved"]
            yield (
                f"Under {len(counts)} shufflings, {name} solves {min(counts)} to {max(counts)}, "
                f"{spread['mean']:.1f} on average: {spread['always']} always, and {spread['ever']} at least once."
            )
    if evaluation.get("not_run"):
        yield f"{evaluation['not_run']} more did not fit in the cap of {evaluation['cap']:g} CPU seconds (--eval-time)."
    if evaluation.get("undecided"):
        yield f"The record does not decide {evaluation['undecided']} of the unsolved, so this is a lower bound."
    yield from _refused(evaluation.get("refused", ()), "held-out")
    yield from _conflicts(evaluation.get("conflicts", ()))


def campaign_lines(document: Document) -> Iterator[str]:
    reused = f", and {document['reused_runs']} reused" if document["reused_runs"] else ""
    checks = (
        f" ({document['check_seconds']:.1f} more on set-up and soundness checks)" if document["check_seconds"] else ""
    )
    yield (
        f"Campaign {document['name']} ({document['prover']}, goal {document['goal']}), {document['state']}: "
        f"{document['runs']} runs{reused}, on {document['training_problems']} training problems, "
        f"in {document['prover_seconds']:.1f} prover seconds{checks}."
    )
    if document["statuses"]:
        yield "Runs: " + ", ".join(f"{count} {status}" for status, count in document["statuses"].items())
    yield from (f"First {status}: {message}" for status, message in document["first_failures"].items())
    yield from document["notes"]
    yield from _refused(document["refused"], "training")
    if "schedule" in document:
        yield ""
        yield from schedule_lines(document)
    if document["evaluation"]:
        yield ""
        yield from evaluation_lines(document["evaluation"])
    if "command" in document:
        yield from ("", "Run it with:", f"  {document['command']}")


def list_lines(document: Document) -> Iterator[str]:
    if not document["campaigns"]:
        yield "No campaigns yet. Start one with `slicewise optimize` or `slicewise demo`."
        return
    rows = [
        (c["name"], c["state"], c["prover"], f"{c['budget']:g} s", c["runs"], f"{c['prover_seconds']:.0f}")
        for c in document["campaigns"]
    ]
    yield from columns([("name", "state", "prover", "budget", "runs", "prover seconds"), *rows])


def feature_lines(document: Document) -> Iterator[str]:
    for problem in document["problems"]:
        yield problem["path"]
        yield from columns([(name, round(value, 4)) for name, value in problem["features"].items()])


def proof_lines(document: Document) -> Iterator[str]:
    yield f"% SZS status {document['szs']} for {document['problem']}"
    if document["proof"]:
        yield document["proof"]
