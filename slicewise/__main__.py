"""The entry point of the `slicewise` command. A repeated `prove` is answered here, before the command line loads."""

import sys

from slicewise.app import deferred
from slicewise.app.cli import display
from slicewise.optimizer.values import ANSWERS, Status


def main() -> None:
    opening_result = None
    try:
        repeated = deferred.repeat(sys.argv[1:]) if sys.argv[1:2] == ["prove"] else None
    except KeyboardInterrupt:
        sys.exit(1)
    if repeated:
        launch, result = repeated
        if launch.is_opening and result["status"] not in ANSWERS:
            opening_result = result
        elif result["status"] is not Status.ERROR:  # the full command finds the cause of an error
            display.show(result, "--json" in sys.argv[4:], display.proof_lines)
            sys.exit(not result["solved"])
    from slicewise.app.cli.main import run  # noqa: PLC0415 (Typer takes longer to load than most proofs)

    run(opening_result)


if __name__ == "__main__":
    main()
