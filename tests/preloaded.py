"""Importing this loads what most commands need, compiled code included, for `forking` to share."""

import alembic.command  # noqa: F401

import slicewise.app.campaign.create
import slicewise.app.campaign.run
import slicewise.app.cli.main
import slicewise.app.cli.progress  # noqa: F401
from slicewise.app.library import Search
from slicewise.prover_runner.problems.languages.tptp.scanner import scan

scan(b"fof(a, axiom, p).")
_search = Search({str(n): [n] for n in range(20)}, list("abcd"), budget=1, train_time=1)
while _requests := _search.ask():
    for _request in _requests:
        _search.tell(_request, *(("proved", 0.01) if int(_request.problem) % 2 else ("timeout", _request.limit)))
_search.schedule()
