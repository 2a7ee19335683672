"""The adapter for Vampire."""

import re
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from optimizer.errors import InputError
from optimizer.space import Option, Space
from optimizer.values import Goal, Schedule, Status, Strategy
from prover_runner.problem import Problem
from prover_runner.problem_files import SMT_SUFFIX
from prover_runner.processes import Finished, Job, Supervisors
from prover_runner.provers import vampire_options as table
from prover_runner.provers.base import Needs, Portfolio, Prover, last_lines, szs_answer, szs_word
from prover_runner.provers.vampire_strings import SHAPE, decode, encode

_LISTED_OPTION = re.compile(r"^--(\w+)(?: \(-(\w+)\))?\n((?:\t.*\n|\n(?=\t))*)", re.MULTILINE)
_STARTED_SLICE = re.compile(rf"^% (?:\(\d+\))?({SHAPE}_\d+) on .* for \((?P<time>\d+)ds", re.MULTILINE | re.ASCII)
_STORED_STRING = re.compile(rf"(?<=\0){SHAPE}_\d+(?=\0)".encode())
_MEGA_INSTRUCTIONS_PER_DECISECOND = 200  # Vampire's own rate where it has no counters
_LIMITS = ("i", "sil", "t", "time_limit")  # a slice's length is the schedule's business
_SHUFFLING = ("si", "rtra")
_LISTING_SECONDS = 0.3
_INTERRUPTED_EXIT, _CRASHED_EXIT = 3, 2


@dataclass(frozen=True)
class _Listed:
    long_name: str
    default: str
    values: list[str] | None


def _spelling(value: str) -> str:
    """One spelling for each value, so that equal strategies get equal names."""
    if re.fullmatch(r"-?\d+\.\d+", value):
        return value.rstrip("0").removesuffix(".")
    return {"true": "on", "false": "off"}.get(value, value)


def read_option_listing(listing: str) -> dict[str, _Listed]:
    options = {}
    for long_name, short_name, text in _LISTED_OPTION.findall(listing):
        default = re.search(r"^\tdefault: *(.*)", text, re.MULTILINE)
        values = re.search(r"^\tvalues:(.*)", text, re.MULTILINE | re.DOTALL)
        options[short_name or long_name] = _Listed(
            long_name,
            default[1].strip() if default else "",
            re.findall(r"[^\s,]+", values[1]) if values else None,
        )
    return options


def _on(cores: int) -> list[str]:
    return ["--cores", str(cores)] if cores > 1 else []


def _kind(problem: Problem) -> str:
    """Close to the distinctions that Vampire's portfolios make."""
    features = problem.features
    if features["thf_formulas"]:
        return "higher-order"
    if problem.has_arithmetic:
        return "arithmetic"
    clausal = features["cnf_formulas"] == features["formulas"]
    if clausal and features["unit_equalities"] == features["formulas"]:
        return "unit equality"
    if features["functions"] == features["constants"] and not features["existential_variables"]:
        return "function-free"
    return "clauses" if clausal else "formulas"


class Vampire(Prover):
    name = "vampire"
    # Vampire checks an answer after printing it, so only exit status 0 confirms one.
    answers = (szs_answer(Status.PROVED, 0), szs_answer(Status.SATISFIABLE, 0))
    grid = 0.1
    shortest_budget = 0.2  # portfolio mode starts no slice in its last tenth of a second
    export_format = "vampire"
    where_to_get = "Releases are at https://github.com/vprover/vampire/releases"

    @cached_property
    def _listed(self) -> dict[str, _Listed]:
        output = self._ask(
            "--show_options", "on", "--show_experimental_options", "on", "--show_options_line_wrap", "off"
        )
        listed = read_option_listing(output)
        if "sa" not in listed:
            raise InputError(f"{self.binary} does not list Vampire's options: {last_lines(output)}")
        return listed

    @cached_property
    def _short_names(self) -> dict[str, str]:
        return {listed.long_name: name for name, listed in self._listed.items()}

    def _value(self, name: str, value: str) -> str:
        if name == "stl" and (time := re.fullmatch(r"(\d+(?:\.\d+)?)([dsm]?)", value)):
            return f"{round(float(time[1]) * {'d': 1, 'm': 600}.get(time[2], 10))}d"
        choices = self._listed[name].values if name in self._listed else None
        return value if choices and value in choices else _spelling(value)

    def _fitted(self, option: Option, needs: Needs) -> Option:
        listed = self._listed[option.name]
        values = [value for value in option.values if listed.values is None or value in listed.values]
        if option.name == "sa" and needs.goal is Goal.PROOF:
            values.remove("fmb")
        if listed.default and option.name not in table.ALWAYS_WRITTEN:
            values.insert(0, self._value(option.name, listed.default))
        return replace(option, values=tuple(dict.fromkeys(values)))

    def space(self, needs: Needs) -> Space:
        wanted = [
            *table.FIRST_ORDER,
            *(table.ARITHMETIC if needs.arithmetic else ()),
            *(table.HIGHER_ORDER if needs.higher_order else ()),
        ]
        options = [self._fitted(option, needs) for option in wanted if option.name in self._listed]
        # Vampire objects even to a default when the option is inactive, and some conditions are finer than ours.
        unwritten = {(o.name, o.values[0]) for o in options if o.name not in (*table.ALWAYS_WRITTEN, "sa", "s", "awr")}
        return Space(
            options,
            lambda chosen: encode({name: value for name, value in chosen.items() if (name, value) not in unwritten}),
            table.FORBIDDEN,
        )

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
            options["stl"] = f"{1 + (int(horizon) - 1) // _MEGA_INSTRUCTIONS_PER_DECISECOND}d"
        return {name: value for name, value in options.items() if name not in (*_LIMITS, "lftc")}

    def _common(self, proof: bool) -> list[str]:
        return [self.binary, "--proof", "tptp" if proof else "off"]

    def with_problem(self, command: Sequence[str], problem: str) -> list[str]:
        """Left to guess the syntax, Vampire gives misleading errors. It must for a path that is not yet known."""
        syntax = "smtlib2" if problem.lower().endswith(SMT_SUFFIX) else "tptp"
        return [*command, *["--input_syntax", syntax] * problem.startswith("/"), problem]

    def command(self, strategy: Strategy, proof: bool = False) -> list[str]:
        return [*self._common(proof), "--decode", f"{strategy.name}_0"]

    def portfolio_to_beat(self, needs: Needs) -> str:
        return "casc_sat" if needs.goal is Goal.MODEL else "casc"

    def baselines(self, needs: Needs, budget: float, proof: bool = False, cores: int = 1) -> dict[str, list[str]]:
        modes: dict[str, list[str]] = {"default": []}
        if needs.goal is not Goal.MODEL:
            modes["casc"] = ["--mode", "casc", *_on(cores)]
        if needs.satisfiable:
            modes["casc_sat"] = ["--mode", "portfolio", "--schedule", "casc_sat", *_on(cores)]
        return {name: [*self._common(proof), *mode, "-t", f"{budget:g}"] for name, mode in modes.items()}

    def _list_slices(self, portfolio: str, problem: Problem, seconds: float, supervisors: Supervisors) -> Finished:
        """Runs a portfolio with every slice cut to one step, so that it prints many of them."""
        mode = ["--mode", "portfolio", "--schedule", portfolio, "--ignore_missing", "on", "--forced_options", "al=1"]
        command = self.with_problem(
            [*self._common(False), *mode, "--statistics", "none", "-t", "1D"], str(problem.path)
        )
        return supervisors.run(Job(command, problem.root, seconds, output_bytes=2**20))

    def started_slices(self, output: str) -> list[tuple[Mapping[str, str], float]]:
        slices: list[tuple[Mapping[str, str], float]] = []
        for match in _STARTED_SLICE.finditer(output):
            time, instructions = int(match["time"]), decode(match[1])[0].get("i")
            if instructions:
                time = min(time, 1 + int(instructions) // _MEGA_INSTRUCTIONS_PER_DECISECOND)
            settings = self.settings(match[1])
            settings.pop("random_seed", None)  # the worker's own draw
            slices.append((settings, time * self.grid))
        return slices

    def portfolios(
        self, needs: Needs, problems: Sequence[Problem], budget: float, supervisors: Supervisors
    ) -> tuple[list[Portfolio], float]:
        kinds = defaultdict(list)
        for position, problem in enumerate(problems):
            kinds[_kind(problem)].append(position)
        groups = sorted(kinds.values(), key=len, reverse=True)
        wanted = [(self.portfolio_to_beat(needs), members, members) for members in groups]
        if needs.satisfiable and needs.goal is Goal.ANY:
            wanted.append(("casc_sat", groups[0], []))
        found: list[Portfolio] = []
        spent = 0.0
        for portfolio, members, governed in wanted:
            seconds = _LISTING_SECONDS * (1 if found else 3) * max(budget, 1) ** 0.5
            # A small problem lists most slices in the time given, but the smallest may be solved in one step.
            by_size = sorted(members, key=lambda position: problems[position].features["atoms"])
            slices: list[tuple[Mapping[str, str], float]] = []
            for position in by_size[len(by_size) // 5 :: len(by_size) // 8 + 1]:
                finished = self._list_slices(portfolio, problems[position], seconds, supervisors)
                slices, spent = max(slices, self.started_slices(finished.output), key=len), spent + finished.seconds
                if finished.limit:
                    break
            if sum(length for _, length in slices) < budget and found:
                slices += found[0].slices
            found.append(Portfolio(slices or [(self.default_settings, budget)], governed))
        if needs.goal is Goal.ANY:
            # Sets of theorems often hide non-theorems, and probes of new strategies go to provable problems.
            found.append(Portfolio([({"sa": "fmb"}, budget)], []))
        return found, spent

    def built_in_settings(self, needs: Needs) -> list[Mapping[str, str]]:
        found: list[Mapping[str, str]] = []
        for match in _STORED_STRING.finditer(Path(self.binary).read_bytes()):
            with suppress(InputError):
                found.append(self.settings(match[0].decode()))
        return found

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
        return [*mode, *_on(schedule.cores), "-t", f"{schedule.budget:g}"]

    def schedule_command(self, file: Path, schedule: Schedule, proof: bool = False) -> list[str]:
        return [*self._common(proof), *self._file_mode(str(file), schedule)]

    def calibration_command(self) -> list[str]:
        return [*self._common(proof=False), "--saturation_algorithm", "discount", "--activation_limit", "700"]

    def shuffled(self, command: Sequence[str], seed: int) -> list[str]:
        """Forced options override those of a strategy, in portfolio mode too."""
        return [*command, "--forced_options", f"si=on:rtra=on:random_seed={seed}"]

    def was_interrupted(self, finished: Finished) -> bool:
        return super().was_interrupted(finished) or (finished.limit is None and finished.exit_code == _INTERRUPTED_EXIT)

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
