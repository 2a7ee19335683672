"""Reading the file that `--space` names."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

from slicewise.optimizer.errors import InputError
from slicewise.prover_runner.provers.base import Prover
from slicewise.prover_runner.spaces.own import OwnSpace, widened
from slicewise.prover_runner.spaces.sampler import read_sampler


def read_space(path: Path, prover: Prover) -> tuple[dict[str, Any], list[str]]:
    """Reads and checks a user's space. Returns it as a JSON document for `OwnSpace`, and notes on what was left out.

    In the document, names and values are spelled as in the prover's built-in space.
    """
    # ConfigSpace is slow to load, and most campaigns have no space of their own.
    from slicewise.prover_runner.spaces.configspace import read_configspace  # noqa: PLC0415

    suffix = Path(path.name.lower().removesuffix(".gz")).suffix
    if suffix not in (".json", ".yaml", ".yml", ".smp"):
        raise InputError(f"--space {path}: expected ConfigSpace's .json or .yaml, or a Vampire .smp sampler")
    try:
        options, forbidden, notes = (read_sampler if suffix == ".smp" else read_configspace)(path, prover)
        if not options:
            raise InputError("it has no options")
        document = {
            "options": [
                {"name": o.name, "values": o.values, "weights": o.weights, "when": [asdict(c) for c in o.when]}
                for o in options
            ],
            "forbidden": [[asdict(condition) for condition in clause] for clause in forbidden],
        }
        space = OwnSpace(document, widened(prover, document))
        if not space.offers_any():
            raise InputError("the prover refuses every combination that it was tried with")
        if inactive := space.never_active():
            notes.append(f"never active under the file's and the prover's own conditions: {', '.join(inactive)}")
    except InputError as error:
        raise InputError(f"{path}: {str(error).removeprefix(f'{path}: ')}") from error
    return document, [f"{path}: {note}" for note in notes]
