"""Groups related problems into families. A family stays on one side of a split into training and held-out sets."""

import re
from collections.abc import Sequence
from pathlib import Path

from slicewise.optimizer.errors import InputError

# File names that show a family, as `SET001+1.p` and `t10_relat_1.p` do. The last group that matches is the family.
_NAME_RULES = {
    "TPTP names": re.compile(r"([A-Z]{3}\d{3})[-+^=_]\d"),
    "Mizar articles": re.compile(r"([a-z][a-z0-9_]{2,7})__[a-z]+\d+_\1\b|[tl]\d+_([a-z][a-z0-9_]{4,7})\."),
}


def _by_pattern(paths: Sequence[Path], pattern: str) -> list[str]:
    try:
        rule = re.compile(pattern)
    except re.error as error:
        raise InputError(f"--family {pattern}: {error}") from error
    families = []
    for path in paths:
        match = rule.search(path.name) or rule.search(path.as_posix())
        if match is None:
            raise InputError(f"--family {pattern} does not match {path}")
        families.append((match[1] if rule.groups else None) or match[0])
    return families


def find_families(paths: Sequence[Path], pattern: str | None = None) -> tuple[list[str], str]:
    """Returns each problem's family, and a description of the rules that were used.

    `pattern` is the regular expression of `--family`, or "none". Without it, TPTP and Mizar names give the family. The
    remaining problems are grouped by folder or, if all are in one folder, each is its own family.
    """
    if pattern == "none":
        names = [path.name for path in paths]  # with these, the split does not depend on where the files lie
        return names if len(set(names)) == len(names) else list(map(str, paths)), "--family none"
    if pattern is not None:
        return _by_pattern(paths, pattern), f"the pattern {pattern}"
    families: dict[Path, str] = {}
    rules = []
    for description, rule in _NAME_RULES.items():
        if matches := {path: match[match.lastindex or 0] for path in paths if (match := rule.match(path.name))}:
            families |= matches
            rules.append(description)
    rest = [path for path in paths if path not in families]
    if len({path.parent for path in rest}) > 1:
        families |= {path: str(path.parent) for path in rest}
        rules.append("folders")
    elif rest:
        families |= {path: path.name for path in rest}
        rules.append("file names (one folder, so each problem stands alone)")
    return [families[path] for path in paths], " and ".join(rules)
