// One campaign, live.

import { api, request } from "./api.js";
import { cactusChart, coverageChart, optionChart, runMap } from "./charts.js";
import { badge, box, card, code, count, duration, empty, h, meter, percent, refill, soft, table } from "./dom.js";
import { scheduleCard } from "./schedule.js";

const figure = (title, value, detail) => box("figure", soft(title), h("strong", {}, value), detail);

function figures(progress, details, insights) {
  const { evaluation } = details;
  const solved = insights.training_problems - insights.unsolved_count;
  const share = (name) => percent(evaluation.contenders[name].solved / evaluation.problems);
  const chooses = evaluation?.problems && "chosen axioms" in evaluation.contenders;
  const heldOut = evaluation?.problems ? share(chooses ? "chosen axioms" : "schedule") : "–";
  const planned = progress.train_time ? `Prover time, of ${duration(progress.train_time)}` : "Prover time";
  return [
    figure(planned, duration(progress.prover_seconds), progress.train_time > 0 && meter(progress.prover_seconds / progress.train_time)),
    figure("Runs", count(progress.runs), soft(progress.reused_runs ? `and ${count(progress.reused_runs)} reused` : `${count(progress.statuses.timeout ?? 0)} timeouts`)),
    figure("Solved by any run", solved >= 0 ? count(solved) : "–", soft(`of ${count(details.training_problems)} training problems`)),
    figure("Held-out coverage", heldOut, soft(`${count(details.held_out_problems)} problems held out${chooses ? `; ${share("schedule")} on all axioms` : ""}`)),
    figure("Runs a second", progress.state === "running" ? progress.runs_per_second.toFixed(1) : "–", soft(`${progress.busy_cores.toFixed(1)} cores busy`)),
  ];
}

function evaluationTable({ evaluation, held_out_problems: heldOut, state }) {
  if (!evaluation?.problems && evaluation?.refused?.length) return empty(`The prover refused them: ${evaluation.refused[0].message}`);
  if (!evaluation?.problems && heldOut && state === "finished") return empty("They were not run. `slicewise validate` runs them.");
  if (!evaluation?.problems) return empty(heldOut ? "The held-out problems are run when training ends." : "No problems are held out.");
  const points = (share) => `${share < 0 ? "" : "+"}${(100 * share).toFixed(1)}`;
  const rows = Object.entries(evaluation.contenders).map(([name, result]) => [
    name,
    `${result.solved} of ${evaluation.problems}`,
    result.unconfirmed ? `${result.unconfirmed.length}${result.not_rechecked ? `, and ${result.not_rechecked} not re-checked` : ""}` : "not checked",
    result.interval ? `${points(result.lead)} (${result.interval.map(points).join(" to ")})` : "",
  ]);
  const modes = [...new Set(evaluation.left_out.map((entry) => entry.mode))];
  const remark = modes.length > 0 && soft(`The unsound slices of ${modes.join(" and ")} were left out; see Soundness.`);
  return box("", table(["", "Solved", "Unconfirmed", "The schedule's lead in points (95%)"], rows), remark);
}

function workerTable(progress) {
  if (progress.state !== "running") return empty("Nothing is running.");
  if (!progress.workers.length) return empty(progress.cores ? `Running on ${progress.cores} local cores.` : "Waiting for workers.");
  const rows = progress.workers.map((w) => [w.name, w.cores, w.slowness?.toFixed(2) ?? "", count(w.runs), code(w.refusal ? `refused: ${w.refusal}` : "")]);
  return table(["Worker", "Cores", "Slowness", "Runs", ""], rows);
}

function unsolvedTable({ unsolved, unsolved_count: total }) {
  if (!total) return empty("Every training problem has been solved.");
  const rows = unsolved.map((entry) => [code(entry.problem), entry.strategies, code(entry.refusal ?? "")]);
  return table([total > rows.length ? `${rows.length} of ${count(total)} problems` : "Problem", "Strategies tried", ""], rows);
}

function axiomTable({ axioms }) {
  if (!axioms?.length) return empty("No proof has been recorded yet.");
  return table(["Axiom", "Problems"], axioms.map((entry) => [code(entry.axiom), count(entry.problems)]));
}

function soundnessTable({ soundness: { banned, conflicts } }) {
  const sides = (c) => `${c.proved.length} proofs, ${c.satisfiable.length} models${c.header ? `, header says ${c.header}` : ""}`;
  const rows = [
    ...banned.map((ban) => ["banned", code(ban.strategy), code(ban.reason)]),
    ...conflicts.map((c) => [c.scored ? "settled" : "not scored", code(c.problem), code(sides(c))]),
  ];
  return rows.length ? table(["", "Strategy or problem", "Cause"], rows) : empty("No answers conflict.");
}

function actionsFor(name, path, done, complain) {
  const act = (text, run, className = "") => h("button", { className, onclick: () => Promise.resolve(run()).then(done, complain) }, text);
  const post = (verb, body) => request(`${path}/${verb}`, { method: "POST", body });
  return {
    pause: act("Pause", () => post("pause")),
    resume: act("Resume", () => post("resume"), "primary"),
    extend: act("Train longer", () => {
      const minutes = prompt("How many more CPU minutes?", "10");
      return minutes && post("extend", { train_time: 60 * minutes });
    }),
    remove: act(
      "Delete",
      async () => {
        if (!confirm(`Delete ${name} with all its runs?`)) return;
        await request(path, { method: "DELETE" });
        location.hash = "#/";
      },
      "danger",
    ),
  };
}

export function campaignPage(name) {
  const path = `campaigns/${encodeURIComponent(name)}`;
  const [state, subtitle, numbers] = [box(""), box("grow"), box("figures wide")];
  const [failure, refusal] = [h("p", { className: "error" }), h("p", { className: "error" })];
  const [coverage, cactus, map, options, heldOut, workers, unsolved, soundness, axioms] = Array.from({ length: 9 }, () => box("", empty("Loading…")));
  const axiomCard = Object.assign(card("Most used axioms", "By the training problems whose recorded proofs use them.", axioms), { hidden: true });
  const schedule = scheduleCard(path);
  const actions = actionsFor(name, path, () => (refusal.textContent = ""), (error) => (refusal.textContent = error.message));
  let [insights, progress, details] = [{}];

  function showProgress() {
    if (!progress) return;
    refill(state, badge(progress.state));
    refill(subtitle, soft(`${progress.prover} · ${progress.train_time ? `${progress.method} · ` : ""}goal ${progress.goal}`));
    failure.textContent = progress.error ?? "";
    actions.pause.hidden = !["running", "queued"].includes(progress.state);
    actions.resume.hidden = !["paused", "interrupted", "failed"].includes(progress.state);
    actions.extend.hidden = !progress.train_time;
    refill(numbers, figures(progress, details, insights));
    refill(heldOut, evaluationTable(details));
    refill(workers, workerTable(progress));
    schedule.describe(progress);
    coverageChart(coverage, insights, progress, details.evaluation);
  }

  async function updateProgress() {
    [progress, details] = await Promise.all([api(`${path}/progress`), api(path)]);
    showProgress();
  }

  async function updateInsights() {
    insights = await api(`${path}/insights`);
    cactusChart(cactus, insights);
    runMap(map, insights);
    optionChart(options, insights);
    refill(unsolved, unsolvedTable(insights));
    refill(soundness, soundnessTable(insights));
    refill(axioms, axiomTable(insights));
    axiomCard.hidden = !insights.axioms;
    showProgress();
  }

  document.title = `${name} · Slicewise`;
  const cards = [
    card("Coverage", "Against prover time, beside the baselines and other campaigns on these problems.", coverage),
    card("Cactus", "Training problems solved within a time, for the strategies that solve most.", cactus),
    card("Strategies by problems", "Colour is the time to solve, grey is a failure, and a gap was not run.", map),
    card("Options that matter", "The share of the differences between strategies that each explains, with its best value.", options),
    card("Held-out result", "On problems that training never saw.", heldOut),
    card("Workers", "Where the runs are being made.", workers),
    card("Unsolved problems", "The most tried come first.", unsolved),
    card("Soundness", "Strategies that were banned, and problems on which answers conflict.", soundness),
    axiomCard,
  ];
  const heading = box("row heading", h("h1", {}, name), state, subtitle, Object.values(actions));
  return {
    element: box("", heading, failure, refusal, box("grid", numbers, schedule.element, cards)),
    updates: [[updateProgress, 1], [schedule.update, 4], [updateInsights, 4]],
  };
}
