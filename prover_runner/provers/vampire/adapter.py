"""The adapter for Vampire. `Prover` documents each method; the docstrings here add what is special to Vampire."""

import re
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path

from slicewise.optimizer.errors import InputError
from slicewise.optimizer.strategies.space import Option, Space
from slicewise.optimizer.values import Goal, Schedule, Status, Strategy
from slicewise.prover_runner.problems.files import SMT_SUFFIX
from slicewise.prover_runner.problems.problem import Language, Problem
from slicewise.prover_runner.processes.jobs import Finished, Fork, Job, Supervisors
from slicewise.prover_runner.provers.base import Needs, Portfolio, PortfolioSlice, Prover
from slicewise.prover_runner.provers.option_table import read_pairs
from slicewise.prover_runner.provers.output import Answer, last_lines, szs_answer, szs_word
from slicewise.prover_runner.provers.vampire import options as table
from slicewise.prover_runner.provers.vampire import portfolios as own_modes
from slicewise.prover_runner.provers.vampire import space as fitting
from slicewise.prover_runner.provers.vampire.strings import SHAPE, decode, encode

_STRING_IN_BINARY = re.compile(rf"(?<=\0){SHAPE}_\d+(?=\0)".encode())
_LIMITS = ("i", "sil", "t", "time_limit", "lftc")  # dropped from strategies, since the schedule sets the time
_LISTING_SECONDS = 0.3  # for which a portfolio is run to list its slices, at a budget of up to 1 s
_HASTE = 1.5  # as in `Portfolio`
_DECISECOND = 0.1
_CRASHED_EXIT = 2
_INTERRUPTED_EXIT = 3


def _forbidden_settings(skipped: Sequence[str]) -> list[str]:
    """The settings whose slices a portfolio must skip: those known to be unsound, and `skipped`."""
    return [*(f"{first.option}={value}" for first, *_ in table.KNOWN_UNSOUND for value in first.values), *skipped]


def _portfolio_mode(schedule: str, *arguments: str, cores: int = 1) -> list[str]:
    """Always `--mode portfolio`, since `--mode casc` and `--mode smtcomp` override the proof and time arguments."""
    return ["--mode", "portfolio", "--schedule", schedule, *arguments, *(["--cores", str(cores)] if cores > 1 else [])]


class Vampire(Prover):
    """Vampire. A strategy's name is its `--decode` string without the time."""

    name = "vampire"
    # Vampire checks an answer after printing it, so only exit status 0 confirms one.
    answers = (
        szs_answer(Status.PROVED, 0),
        szs_answer(Status.SATISFIABLE, 0),
        # With (get-unsat-core) in the problem, it prints no SZS line.
        Answer(Status.PROVED, "^unsat$", (0,), "Unsatisfiable"),
        Answer(Status.SATISFIABLE, "^Termination reason: Satisfiable$", (0,), "Satisfiable"),
    )
    languages = (Language.TPTP, Language.SMTLIB)
    file_grid = _DECISECOND
    shortest_budget = 0.2  # portfolio mode starts no slice in its last tenth of a second
    # Vampire wrongly reports a model when preprocessing has removed the higher-order part of a problem.
    higher_order_models = False
    where_to_get = "Releases are at https://github.com/vprover/vampire/releases"

    # Options and strategies

    @cached_property
    def _known(self) -> fitting.BinaryOptions:
        flags = ["--show_options", "on", "--show_experimental_options", "on", "--show_options_line_wrap", "off"]
        known = fitting.read_binary_options(output := self.probe(*flags))
        if "sa" not in known:
            raise InputError(f"{self.binary} does not list Vampire's options: {last_lines(output)}")
        return known

    @cached_property
    def _short_names(self) -> dict[str, str]:
        return {alias: name for name, known in self._known.items() for alias in (known.long_name, known.shortest_name)}

    def space(self, needs: Needs) -> Space:
        return fitting.fitted_space(self._known, needs, self.name)

    def parse_strategy(self, text: str) -> dict[str, str]:
        options = dict(self.setting(name, value) for name, value in decode(text)[0].items())
        instructions = options.get("sil", "")
        if instructions.isdecimal() and "stl" not in options:  # the horizon of LRS, converted to time
            options["stl"] = f"{1 + (int(instructions) - 1) // own_modes.MEGA_INSTRUCTIONS_PER_DECISECOND}d"
        # Every string has a selection and a ratio, which model building ignores. Only LRS has a horizon.
        inactive = {"fmb": ("s", "awr", "stl"), "lrs": ()}.get(options["sa"], ("stl",))
        return {name: value for name, value in options.items() if name not in (*_LIMITS, *inactive)}

    def setting(self, name: str, value: str) -> tuple[str, str]:
        name = self._short_names.get(name, name)
        return name, fitting.canonical_value(self._known, name, value)

    def user_space_option(self, name: str, built_in: Option | None) -> Option | None:
        known = self._known.get(name)
        if not known or (not built_in and table.NOT_FOR_SEARCH.fullmatch(known.long_name)):
            return None
        if name in ("s", "awr", *table.ALWAYS_WRITTEN):  # Vampire would not object to a bad value of these
            return built_in
        choices = known.choices or (["on", "off"] if known.default in ("on", "off") else [])  # a switch lists none
        accepts = choices.__contains__ if choices else table.NUMBERS
        return replace(built_in or Option(name, (self.default_value(name),)), accepts=accepts)

    def default_value(self, name: str) -> str:
        return fitting.canonical_value(self._known, name, self._known[name].default) if name in self._known else ""

    def unset_value(self, option: Option) -> str:
        if option.name in table.ALWAYS_WRITTEN:
            raise InputError(f"{option.name} is always set, so that a strategy searches alike in training and in use")
        return super().unset_value(option)

    def built_in_settings(self, needs: Needs) -> list[Mapping[str, str]]:
        """The slices of all of Vampire's schedules, which are plain strings in the executable."""
        found: list[Mapping[str, str]] = []
        for match in _STRING_IN_BINARY.finditer(Path(self.binary).read_bytes()):
            with suppress(InputError):
                found.append(self.parse_strategy(match[0].decode()))
        return [settings for settings in found if settings["sa"] != "fmb" or needs.goal is not Goal.PROOF]

    # Command lines

    def _command(self, proof: bool, *arguments: str) -> list[str]:
        return [self.binary, "--proof", "tptp" if proof else "off", *arguments]

    def command(self, strategy: Strategy, proof: bool = False) -> list[str]:
        return self._command(proof, "--decode", f"{strategy.name}_0")  # a time of 0 means no limit

    def with_problem(self, command: Sequence[str], problem: str) -> list[str]:
        """Names the syntax unless `problem` is a placeholder, since Vampire's errors mislead when it has to guess."""
        syntax = "smtlib2" if problem.lower().endswith(SMT_SUFFIX) else "tptp"
        return [*command, "--input_syntax", syntax, problem] if problem.startswith("/") else [*command, problem]

    def fork(self, command: Sequence[str], problem: str) -> Fork | None:
        """Uses interactive mode, in which `list` prints the loaded file, and `run` splits its line at blanks."""
        if any(len(word.split()) != 1 for word in command[1:]) or not problem.isprintable():
            return None
        parent = self.with_problem([self.binary, "--interactive", "on"], problem)
        return Fork(parent, "list", f" {problem}", " ".join(["run", *command[1:]]))

    def with_shuffling(self, command: Sequence[str], seed: int) -> list[str]:
        """Forced options override those of a strategy, in portfolio mode too."""
        return [*command, "--forced_options", f"si=on:rtra=on:random_seed={seed}"]

    def calibration_command(self) -> list[str]:
        return self._command(False, "--saturation_algorithm", "discount", "--activation_limit", "700")

    # Vampire's own modes

    def baselines(
        self, needs: Needs, budget: float, proof: bool = False, cores: int = 1, skipped: Sequence[str] = ()
    ) -> dict[str, list[str]]:
        skip = ["--forbidden_options", ":".join(settings)] if (settings := _forbidden_settings(skipped)) else []
        modes: dict[str, list[str]] = {"default": []}
        modes |= {name: _portfolio_mode(name, *skip, cores=cores) for name in own_modes.portfolio_names(needs)}
        return {name: self._command(proof, *mode, "-t", f"{budget:g}") for name, mode in modes.items()}

    def _list_slices(self, portfolio: str, seconds: float, supervisors: Supervisors, problem: Problem) -> Finished:
        """Runs a portfolio with every slice cut to one activation, so that it prints many of them."""
        mode = _portfolio_mode(portfolio, "--forced_options", "al=1", "--statistics", "none")
        command = self.with_problem(self._command(False, *mode, "-t", "1D"), str(problem.path))
        return supervisors.run(Job(command, problem.root, seconds, output_bytes=2**21))

    def _slice(self, printed: own_modes.PrintedSlice, rate: float, has_counters: bool) -> PortfolioSlice:
        """The settings are those of the slice as it was designed, on a machine that retires `rate` Mi a second."""
        designed = printed.as_designed(rate)
        is_bent = printed.instructions and not has_counters
        seconds = designed[1] if has_counters else printed.seconds
        return PortfolioSlice(self.parse_strategy(designed[0]), seconds, printed.line, designed if is_bent else None)

    def portfolios(
        self,
        needs: Needs,
        problems: Sequence[Problem],
        budget: float,
        supervisors: Supervisors,
        calibration: float | None = None,
    ) -> tuple[list[Portfolio], float]:
        (default,), spent = super().portfolios(needs, problems, budget, supervisors)
        found: list[Portfolio] = []
        for name in own_modes.portfolio_names(needs):
            # `casc_sat` runs the same slices on every kind of problem.
            for kind, positions in (
                {"": default.problems} if name == "casc_sat" else own_modes.by_kind(problems)
            ).items():
                seconds = _LISTING_SECONDS * (1 if found else 3) * max(budget, 1) ** 0.5  # the first matters most
                list_on = partial(self._list_slices, name, seconds, supervisors)
                listing, cost = own_modes.longest_listing([problems[position] for position in positions], list_on)
                slices = [
                    self._slice(part, own_modes.rate_of(calibration), listing.has_counters) for part in listing.slices
                ]
                found.append(Portfolio(name, slices, positions, haste=_HASTE, kind=kind))
                spent += cost
        found.append(default)
        if needs.goal is Goal.ANY:
            # Sets of theorems often hide non-theorems. The search would be slow to try the model builder on them,
            # because it tries new strategies on provable problems.
            found.append(Portfolio(None, [PortfolioSlice({"sa": "fmb"}, budget)], []))
        return found, spent

    def kind_of(self, problem: Problem) -> str:
        return own_modes.kind_of(problem)

    def reading_arguments(self, strategies: Sequence[Strategy]) -> list[str]:
        """A portfolio parses the problem before it looks at any slice, and tuples parse only with `newcnf`."""
        return ["--newcnf", "on"] if all(strategy.options.get("newcnf") == "on" for strategy in strategies) else []

    # Soundness

    def known_fault(self, settings: Mapping[str, str]) -> str | None:
        for clause, reason in table.KNOWN_UNSOUND.items():
            unmet = [part for part in clause if not part.holds(settings)]
            if all(part.option not in settings and fitting.holds_by_default(self._known, part) for part in unmet):
                return reason
        return None

    def plain_settings(self, needs: Needs) -> list[Mapping[str, str]]:
        texts = [*table.PLAIN, *(table.PLAIN_FOR_ARITHMETIC if needs.arithmetic else []), *table.PLAIN_FOR_MODELS]
        return [read_pairs(text) for text in texts]

    def settings_to_skip(self, unsound: Sequence[str], sound: Sequence[str]) -> list[str]:
        return own_modes.distinguishing_settings(unsound, sound)

    def skip_reason(self, line: str, skipped: Sequence[str]) -> str | None:
        settings = own_modes.skippable_settings(line)
        return next((setting for setting in _forbidden_settings(skipped) if setting in settings), None)

    # Exported schedules

    def _file_mode(self, file: str, schedule: Schedule) -> list[str]:
        arguments = ["--schedule_file", file, *self.reading_arguments(schedule.strategies)]
        return [*_portfolio_mode("file", *arguments, cores=schedule.cores), "-t", f"{schedule.budget:g}"]

    def native_schedule(self, schedule: Schedule, restricted: Collection[str] | None) -> str:
        # When Vampire repeats the list it turns shuffling on, unless a line says otherwise.
        unshuffled = {name: "off" for name in ("si", "rtra") if restricted is None or name in restricted}
        lines = [" ".join(["% vampire", *self._file_mode("THIS_FILE", schedule), "PROBLEM"])]
        for part in schedule.slices:
            options, _ = decode(f"{part.strategy.name}_0")
            lines.append(f"{encode(unshuffled | options)}_{round(part.seconds / _DECISECOND)}")
        return "\n".join(lines) + "\n"

    def schedule_command(self, file: Path, schedule: Schedule, proof: bool = False) -> list[str]:
        return self._command(proof, *self._file_mode(str(file), schedule))

    # Results

    def failure_status(self, finished: Finished) -> Status | None:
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

    def was_interrupted(self, finished: Finished) -> bool:
        return super().was_interrupted(finished) or (finished.limit is None and finished.exit_code == _INTERRUPTED_EXIT)

    def is_cut_off(self, output: str) -> bool:
        """A portfolio's winning worker passes its answer on in a temporary file, and does not notice a full disk."""
        lost = "found proof, printing to" in output and not any(answer.is_in(output) for answer in self.answers)
        return lost or super().is_cut_off(output)
