"""The adapter for Vampire."""

import re
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path

from slicewise.optimizer.errors import InputError
from slicewise.optimizer.strategies.space import Condition, Option, Space
from slicewise.optimizer.values import Goal, Schedule, Status, Strategy
from slicewise.prover_runner.problems.files import SMT_SUFFIX
from slicewise.prover_runner.problems.problem import Problem
from slicewise.prover_runner.processes.jobs import Finished, Job, Supervisors
from slicewise.prover_runner.provers.base import (
    Answer,
    Listed,
    Needs,
    Portfolio,
    Prover,
    last_lines,
    read_pairs,
    szs_answer,
    szs_word,
)
from slicewise.prover_runner.provers.vampire import options as table
from slicewise.prover_runner.provers.vampire import portfolios as own
from slicewise.prover_runner.provers.vampire.strings import SHAPE, decode, encode

_LISTED_OPTION = re.compile(r"^--(\w+)(?: \(-(\w+)\))?\n((?:\t.*\n|\n(?=\t))*)", re.MULTILINE)
_STORED_STRING = re.compile(rf"(?<=\0){SHAPE}_\d+(?=\0)".encode())
_LIMITS = ("i", "sil", "t", "time_limit")  # a slice's length is the schedule's business
_SHUFFLING = ("si", "rtra")
_LISTING_SECONDS = 0.3
_INTERRUPTED_EXIT, _CRASHED_EXIT = 3, 2


@dataclass(frozen=True)
class _ListedOption:
    long_name: str
    own_name: str  # the shortest that this binary knows
    default: str
    values: list[str] | None


def _spelling(value: str) -> str:
    """One spelling for each value, so that equal strategies get equal names."""
    if re.fullmatch(r"-?\d+\.\d+", value):
        return value.rstrip("0").removesuffix(".")
    return {"true": "on", "false": "off"}.get(value, value)


def read_option_listing(listing: str) -> dict[str, _ListedOption]:
    """By the short name that the newest release has for each."""
    options = {}
    for long_name, short_name, text in _LISTED_OPTION.findall(listing):
        default = re.search(r"^\tdefault: *(.*)", text, re.MULTILINE)
        values = re.search(r"^\tvalues:(.*)", text, re.MULTILINE | re.DOTALL)
        options[table.SHORT_NAMES.get(long_name) or short_name or long_name] = _ListedOption(
            long_name,
            short_name or long_name,
            default[1].strip() if default else "",
            re.findall(r"[^\s,]+", values[1]) if values else None,
        )
    return options


def _forbidden(skipped: Sequence[str]) -> list[str]:
    return [*(f"{first.option}={value}" for first, *_ in table.KNOWN_UNSOUND for value in first.values), *skipped]


def _on(cores: int) -> list[str]:
    return ["--cores", str(cores)] if cores > 1 else []


class Vampire(Prover):
    name = "vampire"
    # Vampire checks an answer after printing it, so only exit status 0 confirms one.
    answers = (
        szs_answer(Status.PROVED, 0),
        szs_answer(Status.SATISFIABLE, 0),
        # With (get-unsat-core) in the problem, it prints no SZS line.
        Answer(Status.PROVED, "^unsat$", (0,), "Unsatisfiable"),
        Answer(Status.SATISFIABLE, "^Termination reason: Satisfiable$", (0,), "Satisfiable"),
    )
    grid = 0.1
    shortest_budget = 0.2  # portfolio mode starts no slice in its last tenth of a second
    # It means never to claim one, but does where preprocessing has thrown the higher-order part away.
    higher_order_models = False
    export_format = "vampire"
    where_to_get = "Releases are at https://github.com/vprover/vampire/releases"

    @cached_property
    def _listed(self) -> dict[str, _ListedOption]:
        output = self._ask(
            "--show_options", "on", "--show_experimental_options", "on", "--show_options_line_wrap", "off"
        )
        listed = read_option_listing(output)
        if "sa" not in listed:
            raise InputError(f"{self.binary} does not list Vampire's options: {last_lines(output)}")
        return listed

    @cached_property
    def _short_names(self) -> dict[str, str]:
        return {alias: name for name, listed in self._listed.items() for alias in (listed.long_name, listed.own_name)}

    def _value(self, name: str, value: str) -> str:
        if name == "stl" and (time := re.fullmatch(r"(\d+(?:\.\d+)?)([dsm]?)", value)):
            return f"{round(float(time[1]) * {'d': 1, 'm': 600}.get(time[2], 10))}d"
        choices = self._listed[name].values if name in self._listed else None
        return value if choices and value in choices else _spelling(value)

    def _fitted(self, option: Option, needs: Needs, more_values: Sequence[str]) -> Option:
        listed = self._listed[option.name]
        values = [value for value in (*option.values, *more_values) if not listed.values or value in listed.values]
        if option.name == "sa" and needs.goal is Goal.PROOF:
            values.remove("fmb")
        if listed.default and option.name not in table.ALWAYS_WRITTEN:
            values.insert(0, self._value(option.name, listed.default))
        accepts = listed.values.__contains__ if listed.values else option.accepts
        return replace(option, values=tuple(dict.fromkeys(values)), accepts=accepts)

    def _holds_by_default(self, condition: Condition) -> bool:
        listed = self._listed.get(condition.option)
        return bool(listed and condition.holds({condition.option: listed.default}))

    def space(self, needs: Needs) -> Space:
        wanted = [
            *table.FIRST_ORDER,
            *table.ARITHMETIC * needs.arithmetic,
            *table.ABSTRACTION * (needs.arithmetic or needs.higher_order),
            *table.DATATYPES * needs.datatypes,
            *table.INDUCTION * (needs.arithmetic or needs.datatypes),
            *table.HIGHER_ORDER * needs.higher_order,
        ]
        more_values = {
            **(table.ARITHMETIC_VALUES if needs.arithmetic else {}),
            **(table.DATATYPE_VALUES if needs.datatypes else {}),
            **(table.HIGHER_ORDER_VALUES if needs.higher_order else {}),
        }
        options = {
            o.name: self._fitted(o, needs, more_values.get(o.name, ())) for o in wanted if o.name in self._listed
        }
        # An option outside the space stays at its default, which may already meet its part of a forbidden clause.
        forbidden = [
            tuple(part for part in clause if part.option in options or not self._holds_by_default(part))
            for clause in (*table.FORBIDDEN, *table.KNOWN_UNSOUND)
        ]
        # Vampire objects even to a default when the option is inactive, and some conditions are finer than ours.
        always = (*table.ALWAYS_WRITTEN, "sa", "s", "awr")
        unwritten = {(name, option.values[0]) for name, option in options.items() if name not in always}

        def written(chosen: Mapping[str, str]) -> str:
            return encode({self._listed[n].own_name: v for n, v in chosen.items() if (n, v) not in unwritten})

        return Space(options.values(), written, forbidden, prover=self.name)

    def known_fault(self, settings: Mapping[str, str]) -> str | None:
        for clause, reason in table.KNOWN_UNSOUND.items():
            if all(
                part.holds(settings) if part.option in settings else self._holds_by_default(part) for part in clause
            ):
                return reason
        return None

    def plain_settings(self, needs: Needs) -> list[Mapping[str, str]]:
        texts = [*table.PLAIN, *table.PLAIN_FOR_ARITHMETIC * needs.arithmetic, *table.PLAIN_FOR_MODELS]
        return [read_pairs(text) for text in texts]

    def setting(self, name: str, value: str) -> tuple[str, str]:
        name = self._short_names.get(name, name)
        return name, self._value(name, value)

    def open_option(self, option: Option | None, name: str) -> Option | None:
        listed = self._listed.get(name)
        if not listed or (not option and table.NOT_FOR_SEARCH.fullmatch(listed.long_name)):
            return None
        if name in ("s", "awr", *table.ALWAYS_WRITTEN):  # Vampire itself would not object to a bad one
            return option
        values = listed.values or (["on", "off"] if listed.default in ("on", "off") else None)  # a switch lists none
        accepts = values.__contains__ if values else table.NUMBERS
        return replace(option or Option(name, (self.default_value(name, None),)), accepts=accepts)

    def default_value(self, name: str, option: Option | None) -> str:
        listed = self._listed.get(name)
        return self._value(name, listed.default) if listed and not option else super().default_value(name, option)

    def unset_value(self, option: Option) -> str:
        if option.name in table.ALWAYS_WRITTEN:
            raise InputError(f"{option.name} is always set, so that a strategy searches alike in training and in use")
        return super().unset_value(option)

    def settings(self, text: str) -> dict[str, str]:
        options = dict(self.setting(name, value) for name, value in decode(text)[0].items())
        horizon = options.get("sil", "")
        if horizon.isdecimal() and "stl" not in options:
            options["stl"] = f"{1 + (int(horizon) - 1) // own.MEGA_INSTRUCTIONS_PER_DECISECOND}d"
        # The string's head has room for these even where they mean nothing, and only LRS has a horizon.
        idle = {"fmb": ("s", "awr", "stl"), "lrs": ()}.get(options["sa"], ("stl",))
        return {name: value for name, value in options.items() if name not in (*_LIMITS, "lftc", *idle)}

    def _common(self, proof: bool) -> list[str]:
        return [self.binary, "--proof", "tptp" if proof else "off"]

    def with_problem(self, command: Sequence[str], problem: str) -> list[str]:
        """Left to guess the syntax, Vampire gives misleading errors. It must for a path that is not yet known."""
        syntax = "smtlib2" if problem.lower().endswith(SMT_SUFFIX) else "tptp"
        return [*command, *["--input_syntax", syntax] * problem.startswith("/"), problem]

    def command(self, strategy: Strategy, proof: bool = False) -> list[str]:
        return [*self._common(proof), "--decode", f"{strategy.name}_0"]

    def reading_arguments(self, strategies: Sequence[Strategy]) -> list[str]:
        """A portfolio parses before it looks at any slice, and tuples parse only with `newcnf`."""
        return ["--newcnf", "on"] * all(strategy.options.get("newcnf") == "on" for strategy in strategies)

    def baselines(
        self, needs: Needs, budget: float, proof: bool = False, cores: int = 1, skipped: Sequence[str] = ()
    ) -> dict[str, list[str]]:
        skip = ["--forbidden_options", ":".join(settings)] if (settings := _forbidden(skipped)) else []
        modes: dict[str, list[str]] = {"default": []}
        for name in own.portfolio_names(needs):  # `--mode casc` or `--mode smtcomp` would override proof and time
            modes[name] = ["--mode", "portfolio", "--schedule", name, *skip, *_on(cores)]
        return {name: [*self._common(proof), *mode, "-t", f"{budget:g}"] for name, mode in modes.items()}

    def skipping(self, unsound: Sequence[str], sound: Sequence[str]) -> list[str]:
        return own.distinguishing_settings(unsound, sound)

    def skipped_for(self, line: str, skipped: Sequence[str]) -> str | None:
        settings = {f"{name}={value}" for name, value in decode(line)[0].items()}
        return next((setting for setting in _forbidden(skipped) if setting in settings), None)

    def _list_slices(self, portfolio: str, seconds: float, supervisors: Supervisors, problem: Problem) -> Finished:
        """Runs a portfolio with every slice cut to one step, so that it prints many of them."""
        mode = ["--mode", "portfolio", "--schedule", portfolio, "--forced_options", "al=1", "--statistics", "none"]
        command = self.with_problem([*self._common(False), *mode, "-t", "1D"], str(problem.path))
        return supervisors.run(Job(command, problem.root, seconds, output_bytes=2**21))

    def _slice(self, line: str, seconds: float) -> Listed:
        """Where LRS is given no horizon, that is the length of its slice."""
        settings = self.settings(line)
        horizon = {"stl": f"{round(seconds / self.grid)}d"} if settings["sa"] == "lrs" else {}
        return Listed(horizon | settings, seconds, line)

    def portfolios(
        self, needs: Needs, problems: Sequence[Problem], budget: float, supervisors: Supervisors
    ) -> tuple[list[Portfolio], float]:
        everything, spent = list(range(len(problems))), 0.0
        found: list[Portfolio] = []
        for name in own.portfolio_names(needs):
            for members in [everything] if name == "casc_sat" else own.by_kind(problems):  # which has one list for all
                seconds = _LISTING_SECONDS * (1 if found else 3) * max(budget, 1) ** 0.5
                listing, cost = own.longest_listing(
                    [problems[position] for position in members], partial(self._list_slices, name, seconds, supervisors)
                )
                slices = [self._slice(line, length) for line, length in listing.slices]
                found.append(Portfolio(name, slices, members, haste=listing.haste))
                spent += cost
        found.append(Portfolio("default", [Listed(self.default_settings, budget)], everything))
        if needs.goal is Goal.ANY:
            # Sets of theorems often hide non-theorems, and probes of new strategies go to provable problems.
            found.append(Portfolio(None, [Listed({"sa": "fmb"}, budget)], []))
        return found, spent

    def built_in_settings(self, needs: Needs) -> list[Mapping[str, str]]:
        found: list[Mapping[str, str]] = []
        for match in _STORED_STRING.finditer(Path(self.binary).read_bytes()):
            with suppress(InputError):
                found.append(self.settings(match[0].decode()))
        return [settings for settings in found if settings["sa"] != "fmb" or needs.goal is not Goal.PROOF]

    def native_schedule(self, schedule: Schedule, restricted: Collection[str] | None) -> str:
        # When Vampire starts the list again it turns shuffling on, unless a line says otherwise.
        unshuffled = {name: "off" for name in _SHUFFLING if restricted is None or name in restricted}
        lines = [
            f"{encode(unshuffled | decode(f'{part.strategy.name}_0')[0])}_{round(part.seconds / self.grid)}"
            for part in schedule.slices
        ]
        usage = " ".join(["% vampire", *self._file_mode("THIS_FILE", schedule), "PROBLEM"])
        return "\n".join([usage, *lines, ""])

    def _file_mode(self, file: str, schedule: Schedule) -> list[str]:
        mode = ["--mode", "portfolio", "--schedule", "file", "--schedule_file", file]
        return [*mode, *self.reading_arguments(schedule.strategies), *_on(schedule.cores), "-t", f"{schedule.budget:g}"]

    def schedule_command(
        self, file: Path, schedule: Schedule, proof: bool = False, own_status: bool = True
    ) -> list[str]:
        return [*self._common(proof), *self._file_mode(str(file), schedule)]

    def calibration_command(self) -> list[str]:
        return [*self._common(proof=False), "--saturation_algorithm", "discount", "--activation_limit", "700"]

    def shuffled(self, command: Sequence[str], seed: int) -> list[str]:
        """Forced options override those of a strategy, in portfolio mode too."""
        return [*command, "--forced_options", f"si=on:rtra=on:random_seed={seed}"]

    def was_interrupted(self, finished: Finished) -> bool:
        return super().was_interrupted(finished) or (finished.limit is None and finished.exit_code == _INTERRUPTED_EXIT)

    def is_cut_off(self, output: str) -> bool:
        """A portfolio's winner hands its answer over in a temporary file, and does not notice a full disk."""
        lost = "found proof, printing to" in output and not re.search(self.verdict_lines, output, re.MULTILINE)
        return lost or super().is_cut_off(output)

    def _failure(self, finished: Finished) -> Status | None:
        output = finished.output
        if szs_word(output) == "InstrOut":
            return Status.TIMEOUT
        if finished.exit_code == _CRASHED_EXIT or "Aborted by signal" in output:
            return Status.CRASH
        reason = (re.findall(r"Termination reason: (.*)", output) or [""])[-1]
        if reason.startswith("Memory limit") or "Insufficient system memory" in output:
            return Status.MEMORY
        if reason.startswith(("Time limit", "Instruction limit")):
            return Status.TIMEOUT
        gave_up = reason.startswith(("Refutation not found", "Activation limit", "Inappropriate", "Unknown"))
        return Status.GAVE_UP if gave_up or szs_word(output) == "GaveUp" else None
