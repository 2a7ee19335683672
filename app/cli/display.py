"""Renders the JSON documents as text. Lines are never wrapped, so that strategies and commands can be copied."""

import json
import shlex
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

from slicewise.app.system.text import printable
from slicewise.optimizer.values import CHOSEN_AXIOMS, EVEN_SPLIT, Cut

Document = dict[str, Any]
_NAMES_SHOWN = 3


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


def _resume_command(name: str) -> str:
    return shlex.join(["slicewise", "resume", name, "--train-time", "DURATION"])


def _kept_mode(name: str, schedule: Document, any_banned: bool) -> Iterator[str]:
    mode = f"the prover's own {schedule['mode']} mode" if schedule["mode"] else "the starting schedule"
    if schedule["mode"] == EVEN_SPLIT:
        mode = "an even split among the provers"
    if head := schedule["head_budget"]:
        yield f"The evidence carries the learned slices for {head:g} s. Those of {mode} fill the rest."
        return
    kept = "that is kept" + ", without the banned slices" * any_banned
    yield f"Training has not shown a schedule for {schedule['budget']:g} s that beats {mode}, so {kept}."
    yield f"It takes more problems, or more time: {_resume_command(name)}"


def _label(document: Document, part: Document) -> str:
    cut = f" {Cut(**part['cut'])}" if part["cut"] else ""
    return f"{part['prover']}:" * (len(document["provers"]) > 1) + str(part["strategy"]) + cut


def caveat_lines(document: Document) -> Iterator[str]:
    schedule = document["schedule"]
    for ban in document["soundness"]["banned"]:
        yield f"Banned {ban['strategy']}: {ban['reason']}"
    yield from _conflicts(document["soundness"]["conflicts"])
    scheduled = {_label(document, part) for part in schedule["slices"]}
    if lone := [e["problem"] for e in document["soundness"].get("unconfirmed", ()) if e["strategy"] in scheduled]:
        yield f"No other strategy has confirmed these slices' answers on {_some(list(dict.fromkeys(lone)))}."
    if "fallback" in document:
        yield f"{document['fallback']}, so this is the schedule for all problems."
    if settings := document.get("method_settings"):
        yield f"{document['method']}: " + ", ".join(
            f"{name.replace('_', ' ')} {value}" for name, value in settings.items()
        )
    if schedule["mode"] or not schedule["learned"]:
        yield from _kept_mode(document["name"], schedule, bool(document["soundness"]["banned"]))
    if not schedule["checked"]:
        yield "These strategies have not yet passed controls, which need the training files."
    if recorded := schedule["recorded"]:
        yield (
            f"{recorded['unknown_cells']} cells are unknown, so `adds` is the model's estimate. On record, "
            f"these slices solve {recorded['solved']} of the {recorded['problems']} problems."
        )


def _slice_lines(document: Document, schedule: Document, whose: str) -> Iterator[str]:
    parallel = schedule["cores"] > 1
    after = f", after about {schedule['parsing']:g} s of parsing" * bool(schedule["parsing"])
    yield f"{whose} for {schedule['budget']:g} s" + f" on {schedule['cores']} cores" * parallel + after + ":"
    rows = [
        (
            *(part["core"] + 1, f"{part['start']:g}") * parallel,
            f"{part['seconds']:g}{'*' * part['extrapolated']}",
            "" if part["gain"] is None else f"{part['gain']:.1%}",
            _label(document, part),
        )
        for part in schedule["slices"]
    ]
    yield from columns([(*("core", "start") * parallel, "seconds", "adds", "strategy"), *rows])
    if any(part["extrapolated"] for part in schedule["slices"]):
        yield "  * longer than any limit at which the strategy was measured"


def schedule_lines(document: Document) -> Iterator[str]:
    whose = "This problem's schedule" if document["schedule"]["per_problem"] else "Schedule"
    if chosen := document.get("chosen_axioms"):
        yield from _slice_lines(document, chosen, "Schedule with chosen axioms, as `prove` runs it,")
        yield "  A slice with @RANKING:N gets only the N best axioms by that ranking."
        yield ""
        whose = f"{whose} on all axioms, as exports run it,"
    yield from caveat_lines(document)
    yield from _slice_lines(document, document["schedule"], whose)


def _unconfirmed(result: Document) -> str:
    if "unconfirmed" not in result:
        return "?"
    return f"{len(result['unconfirmed'])}" + f" (+{result['not_rechecked']})" * bool(result["not_rechecked"])


def _checks(evaluation: Document) -> Iterator[str]:
    results = evaluation["contenders"]
    if any(result.get("unconfirmed") or result.get("not_rechecked") for result in results.values()):
        yield (
            f"  {evaluation['rechecked']} lone answers were put to plain strategies, on the axioms of their proofs. "
            "Those that none could confirm still count; (+N) were not put to them."
        )
    if "rechecked" not in evaluation and "cap" in evaluation:
        yield "  These answers were not checked, and may include false ones; `slicewise validate` checks them."
    left_out = evaluation.get("left_out", ())
    for mode in dict.fromkeys(entry["mode"] for entry in left_out):
        yield f"  {mode} ran without these slices:" if mode in results else f"  {mode} is unsound, and did not run."
        for entry in (entry for entry in left_out if entry["mode"] == mode):
            yield f"    {entry['slice']} ({entry['reason'] if entry['sound'] else 'unsound'})"


def evaluation_lines(evaluation: Document) -> Iterator[str]:
    count = evaluation["problems"]
    heading = f"{count} problems at {evaluation['budget']:g} s each"
    if related := evaluation.get("of_trained_families"):
        yield f"{heading}. {related} are of families that trained, which may flatter the schedule:"
    else:
        yield f"Held out, {heading}:"
    rows: list[Sequence[object]] = [
        ("", "solved", "unconfirmed", "proofs", "models", "errors", "the schedule's lead in points (95% interval)")
    ]
    for name, result in evaluation["contenders"].items():
        lead = ""
        if "lead" in result:
            low, high = (f"{100 * bound:+.1f}" for bound in result["interval"])
            lead = f"{100 * result['lead']:+.1f} ({low} to {high}); wins {result['wins']}, loses {result['losses']}"
        solved = f"{result['solved']} ({result['solved'] / max(count, 1):.1%})"
        rows.append((name, solved, _unconfirmed(result), result["proofs"], result["models"], result["errors"], lead))
    yield from columns(rows)
    if chosen := evaluation["contenders"].get(CHOSEN_AXIOMS):
        exported = evaluation["contenders"].get("file") or evaluation["contenders"].get("script")
        solved = (exported or evaluation["contenders"]["schedule"])["solved"]
        yield f"  `prove` chooses axioms, and solves {chosen['solved']}. An export cannot, and solves {solved}."
    yield from _checks(evaluation)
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


def _growth_lines(name: str, growth: Document) -> Iterator[str]:
    shares = ", ".join(f"{share:.1%}" for share in growth["coverage"])
    yield f"Cross-validated coverage with a quarter, a half and all of the runs: {shares}."
    gain = f"{100 * growth['gain']:+.1f} ± {100 * growth['error']:.1f} points for each doubling"
    if growth["more_would_help"]:
        yield f"More training should help ({gain}): {_resume_command(name)}"
    elif growth["more_would_help"] is None:
        yield f"That is flat ({gain}), but runs still solve new problems, so more may help: {_resume_command(name)}"
    else:
        yield f"More training on these problems is unlikely to help much ({gain})."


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
    for name, own in document["by_prover"].items() if len(document["provers"]) > 1 else ():
        refuses = f", and refuses {own['refused']} problems" * bool(own["refused"])
        yield f"  {name} has had {own['prover_seconds']:.1f} s{refuses}."
    yield from (f"First {status}: {message}" for status, message in document["first_failures"].items())
    yield from document["notes"]
    yield from _refused(document["refused"], "training")
    if "schedule" in document:
        yield ""
        yield from schedule_lines(document)
    if document["growth"]:
        yield from ("", *_growth_lines(document["name"], document["growth"]))
    if document["evaluation"]:
        yield ""
        yield from evaluation_lines(document["evaluation"])
    if document.get("file_is_coarser") or (document["chosen_axioms"] and "command" in document):
        yield from ("", "Run it with:", f"  slicewise prove {shlex.quote(document['name'])} PROBLEM")
        yield from (
            "Or without Slicewise, on all axioms:"
            if document["chosen_axioms"]
            else "Or run the prover alone, with coarser slices:",
            f"  {document['command']}",
        )
    elif "command" in document:
        yield from ("", "Run it with:", f"  {document['command']}")
        yield from ("Or with:", f"  slicewise prove {shlex.quote(document['name'])} PROBLEM")
    if document.get("library"):
        yield f"Set TPTP to the folder with the problem's includes. In training it was {document['library']}"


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
    if "reply" in document:
        yield from document["reply"]
        return
    yield f"% SZS status {document['szs']} for {document['problem']}"
    proof = document["proof"] or ""
    yield from (f"% {line}" for line in document["answers"] if line not in proof)
    if proof:
        yield proof
