"""The documents that the API takes and gives."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from slicewise.app.store.settings import DEFAULT_HOLDOUT
from slicewise.optimizer.values import Conjectures, Goal, Objective, Origin, Ranking, Status, Unit

PLAIN_TEXT = r"^[^\x00-\x1f]*$"
Text = Annotated[str, Field(max_length=4000, pattern=PLAIN_TEXT)]
Seconds = Annotated[float, Field(ge=0.001, le=1e9)]


class _Request(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)


class NewCampaign(_Request):
    name: Text | None = Field(None, examples=["mine"])
    problems: Text = Field(description="An uploaded set.", examples=["algebra"])
    prover: Text | Annotated[list[Text], Field(min_length=1, max_length=20)] = Field(
        description="One of those in `GET /server`, or a list of them.", examples=["vampire"]
    )
    budget: Seconds = Field(description="The schedule's seconds for one problem.", examples=[1])
    train_time: Seconds = Field(description="Prover CPU seconds for training.", examples=[1200])
    eval_time: float | None = Field(None, ge=0, le=1e9, description="The cap for the held-out evaluation.")
    method: Text = "smbo"
    goal: Goal = Goal.ANY
    holdout: float = Field(DEFAULT_HOLDOUT, ge=0, le=0.95)
    shuffle: int = Field(0, ge=0, le=100)
    seed: int = Field(0, ge=0, lt=2**31)
    conjectures: Conjectures | None = Field(None, description="What several in one problem mean. Default: skip it.")
    reuse: bool = Field(True, description="Whether to take runs from earlier campaigns.")
    fix: list[Text] = Field([], max_length=500, description="As [PROVER:]NAME=VALUE.")
    forbid: list[Text] = Field([], max_length=500, description="As [PROVER:]NAME[=VALUE].")
    strategies: list[Text] = Field([], max_length=1000, description="To try first, as [PROVER:]STRATEGY.")


class Extension(_Request):
    train_time: Seconds = Field(description="Prover CPU seconds to add.", examples=[600])


class ScheduleQuery(_Request):
    budget: Seconds | None = Field(None, description="Default: the campaign's.", examples=[30])
    cores: int = Field(1, ge=1, le=256)
    objective: Objective = Objective.COVERAGE
    slowness: float = Field(1, ge=0.01, le=100, description="How many times slower the target machine is.")
    format: Literal["json", "vampire", "sh"] = "json"
    wait: bool = Field(False, description="Wait for a build rather than get a provisional schedule.")


class OwnScheduleQuery(ScheduleQuery):
    includes: Text | None = Field(None, description="The uploaded set with its includes. Default: the campaign's.")


class Overview(BaseModel):
    name: str = Field(examples=["mine"])
    state: Literal["queued", "running", "paused", "interrupted", "failed", "finished"]
    error: str | None
    prover: str = Field(description="Several are joined by +.", examples=["vampire"])
    provers: list[str] = Field(examples=[["vampire"]])
    method: str = Field(examples=["smbo"])
    goal: Goal
    budget: float = Field(examples=[1])
    train_time: float = Field(examples=[1200])
    runs: int = Field(examples=[9120])
    prover_seconds: float = Field(examples=[1198.4])
    reused_runs: int
    statuses: dict[str, int] = Field(examples=[{"proved": 5011, "timeout": 4109}])
    check_seconds: float


class Campaigns(BaseModel):
    campaigns: list[Overview]


class Contender(BaseModel):
    solved: int
    proofs: int
    models: int
    errors: int
    unconfirmed: list[str] | None = Field(None, description="Solved problems whose answer a re-check did not confirm.")
    not_rechecked: int | None = Field(None, description="Lone answers that were not re-checked.")
    lead: float | None = Field(None, description="The schedule's lead over it, as a share of the problems.")
    interval: tuple[float, float] | None = None


class LeftOut(BaseModel):
    mode: str
    slice: str
    reason: str
    sound: bool = Field(description="It was skipped only because it shares a setting with an unsound one.")


class Evaluation(BaseModel):
    problems: int
    budget: float
    left_out: list[LeftOut] = Field([], description="Unsound slices, without which the prover's own modes ran.")
    contenders: dict[str, Contender]


class Growth(BaseModel):
    seconds: list[float] = Field(description="The prover time of the first quarter, half and all of the runs.")
    coverage: list[float] = Field(description="The cross-validated share of problems solved with those runs.")
    gain: float = Field(description="In that share, for each doubling of the runs.")
    error: float = Field(description="The standard error of the gain.")
    more_would_help: bool | None = Field(description="Null if it is too early to tell.")


class Details(Overview):
    training_problems: int
    held_out_problems: int
    notes: list[str]
    growth: Growth | None
    evaluation: Evaluation | None


class CampaignWorker(BaseModel):
    name: str
    cores: int
    slowness: float | None
    refusal: str | None
    runs: int
    provers: list[str] = Field([], description="Those of the campaign's that it has.")


class Progress(Overview):
    estimates: list[tuple[float, float]] = Field([], description="Prover seconds, and cross-validated coverage.")
    runs_per_second: float = 0
    busy_cores: float = 0
    cores: int = 0
    workers: list[CampaignWorker] = []


class Run(BaseModel):
    number: int
    problem: str = Field(examples=["SET001+1.p"])
    strategy: str = Field(examples=["dis+10_1:7_av=off"])
    status: Status
    seconds: float = Field(description="Scaled to the campaign's own machine.", examples=[0.042])
    limit: float
    raw_seconds: float | None
    host: str | None
    reused: bool
    detail: str
    unit: Unit = Field(description="The unit of `seconds`, `limit` and `raw_seconds`.")
    axioms: list[str] | None = Field(description="Those that its proof used, if they are known.")
    prover: str


class RunPage(BaseModel):
    runs: list[Run]
    next: int | None = Field(description="The `start` of the next page.")


class StoredStrategy(BaseModel):
    number: int
    prover: str
    name: str
    options: dict[str, str]
    origin: Origin
    fault: str | None


class StrategyPage(BaseModel):
    strategies: list[StoredStrategy]
    next: int | None = Field(description="The `start` of the next page.")


class Cut(BaseModel):
    ranking: Ranking
    axioms: int = Field(description="How many of the best it keeps.")


class Slice(BaseModel):
    strategy: str = Field(examples=["dis+10_1:7_av=off"])
    prover: str | None = Field(description="Null for recorded runs.", examples=["vampire"])
    command: list[str] | None = Field(description="It has no time limit, and PROBLEM stands for the problem's path.")
    seconds: float = Field(examples=[4.2])
    start: float
    core: int
    gain: float | None = Field(description="The share of training problems that it is expected to add.")
    extrapolated: bool
    cut: Cut | None = Field(description="Null if it gets all axioms.")
    axioms: list[str] | None = Field(description="Those of a posted problem that its cut keeps, the best first.")


class Schedule(BaseModel):
    budget: float = Field(examples=[30])
    cores: int
    slices: list[Slice]
    learned: bool
    per_problem: bool
    portfolio: str | None = Field(description="The prover's own portfolio, if training has not beaten it.")
    mode: str | None = Field(description="The prover's own mode, if its slices fill the schedule or its end.")
    head_budget: float | None = Field(description="The seconds of the learned slices that run before those.")
    parsing: float = Field(description="The part of the budget that the slices leave for parsing the problem once.")
    checked: bool = Field(description="False until its strategies have passed controls from the training problems.")
    recorded: dict[str, int] | None = Field(description="For an import with gaps: what the slices solve on record.")


class Ban(BaseModel):
    strategy: str
    reason: str


class Conflict(BaseModel):
    problem: str
    header: Status | None
    proved: list[str]
    satisfiable: list[str]
    scored: bool


class Soundness(BaseModel):
    banned: list[Ban]
    conflicts: list[Conflict]
    unconfirmed: list[dict[str, str]] = Field([], description="Strategies, each with a problem that only it answered.")


class Delivered(BaseModel):
    schedule: Schedule
    chosen_axioms: Schedule | None = Field(None, description="A better one, for a client that can drop axioms.")
    soundness: Soundness
    runs: int
    prover_seconds: float
    built_from_runs: int
    provisional: bool = Field(description="It is from older runs or a nearby budget, and a better one is being built.")


class Insights(BaseModel):
    """What the dashboard draws."""

    training_problems: int
    discovery: list[dict[str, Any]]
    cactus: list[dict[str, Any]]
    map: dict[str, Any] | None
    options: list[dict[str, Any]]
    axioms: list[dict[str, Any]] | None = Field(description="The most used in proofs; null unless slices choose them.")
    unsolved_count: int
    unsolved: list[dict[str, Any]]
    soundness: Soundness
    provisional: bool


class Skipped(BaseModel):
    path: str
    cause: str


class ProblemSet(BaseModel):
    name: str = Field(examples=["algebra"])
    problems: int = Field(examples=[330])
    skipped: list[Skipped]


class ProblemSets(BaseModel):
    problems: list[ProblemSet]


class Worker(BaseModel):
    name: str
    host: str
    cores: int
    provers: list[str]


class Workers(BaseModel):
    cluster: bool
    workers: list[Worker]


class Server(BaseModel):
    provers: list[str] = Field(examples=[["vampire", "e"]])
    methods: list[str]
    upload_bytes: int
