// The card with a campaign's schedule, its controls and its downloads.

import { api, request } from "./api.js";
import { colour, timeline } from "./charts.js";
import { box, card, choice, code, duration, field, h, number, percent, refill, soft, table } from "./dom.js";

function row(part, index, named) {
  const swatch = h("span", { className: "swatch" });
  swatch.style.background = colour(index);
  const cut = part.cut ? ` @${part.cut.ranking}:${part.cut.axioms}` : "";
  return [h("span", {}, swatch, index + 1), duration(part.seconds), part.gain === null ? "" : percent(part.gain), code(`${named ? `${part.prover}:` : ""}${part.strategy}${cut}`)];
}

export function scheduleCard(path) {
  const [plot, slices, remark] = [box(""), box(""), box("")];
  const budget = number("budget", "", { min: 0.01 });
  const cores = number("cores", 1, { min: 1, max: 256, step: 1 });
  const objective = choice("objective", ["coverage", "time", "anytime"]);
  const axioms = choice("axioms", ["chosen", "all"]);
  const axiomField = Object.assign(field("Axioms", axioms), { hidden: true });
  const download = (format, text) => h("button", { type: "button", hidden: true, onclick: () => save(format) }, text);
  const [script, file] = [download("sh", "Download script"), download("vampire", "Download Vampire file")];
  const controls = h(
    "form",
    { className: "row", onchange: () => update().catch(complain), onsubmit: (event) => event.preventDefault() },
    field("Budget (s)", budget),
    field("Cores", cores),
    field("Objective", objective),
    axiomField,
    box("grow"),
    download("json", "Download JSON"),
    script,
    file,
  );
  const query = () => ({ ...(budget.value && { budget: budget.value }), cores: cores.value || 1, objective: objective.value });
  const complain = (error) => refill(remark, h("p", { className: "error" }, error.message));
  let asked = 0;
  let severalProvers = false;

  async function save(format) {
    try {
      const response = await request(`${path}/schedule`, { query: { ...query(), format, wait: true } });
      const name = `${decodeURIComponent(path.split("/")[1])}-${budget.value}s.${{ vampire: "txt" }[format] ?? format}`;
      h("a", { href: URL.createObjectURL(await response.blob()), download: name }).click();
    } catch (error) {
      complain(error);
    }
  }

  async function update() {
    const mine = ++asked;
    const slow = setTimeout(() => mine === asked && refill(remark, soft("Building the schedule…")), 700);
    const answer = await api(`${path}/schedule`, { query: query() }).catch((error) => error);
    clearTimeout(slow);
    if (answer instanceof Error && ![409, 422].includes(answer.status)) throw answer;
    if (mine !== asked) return;
    const { chosen_axioms: chosen, provisional } = answer;
    const schedule = (axioms.value === "chosen" && chosen) || answer.schedule;
    axiomField.hidden = !chosen;
    const needs = chosen && schedule === chosen && "A slice with @RANKING:N gets only the N best axioms. `slicewise prove` runs these; a script or a Vampire file has the schedule on all axioms.";
    timeline(plot, schedule, `There is no schedule: ${answer.message}`);
    refill(slices, schedule && table(["Slice", "Time", "Adds", "Strategy"], schedule.slices.map((part, index) => row(part, index, severalProvers))));
    const kept = schedule?.head_budget
      ? `The evidence carries the learned slices for ${duration(schedule.head_budget)}. Those of the ${schedule.mode} mode fill the rest.`
      : schedule?.learned === false && "Training has not yet beaten the prover's own schedule, so that is kept, less any banned slices.";
    const known = schedule?.recorded;
    const gaps = known && `${known.unknown_cells} cells are unknown, so the shares are estimates. On record it solves ${known.solved} of ${known.problems} problems.`;
    refill(remark, kept ? soft(kept) : provisional && soft("This follows the training, a few seconds behind."), gaps && soft(gaps), needs && soft(needs));
  }

  function describe(campaign) {
    budget.placeholder = campaign.budget;
    if (!budget.value && document.activeElement !== budget) budget.value = campaign.budget;
    script.previousSibling.hidden = false;
    script.hidden = ["import", "replay"].includes(campaign.prover);
    severalProvers = campaign.provers.length > 1;
    file.hidden = campaign.prover !== "vampire";
  }

  const element = card("Schedule", "Each slice, with the share of the training problems that it is expected to add.", controls, plot, remark, slices);
  element.classList.add("wide");
  return { element, update, describe };
}
