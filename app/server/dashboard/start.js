// The form that starts a campaign.

import { api } from "./api.js";
import { box, card, choice, empty, field, h, number } from "./dom.js";

const UPLOAD = "";

async function upload(form, files) {
  const body = new FormData();
  body.append("name", form.elements.name.value);
  for (const file of files) body.append("files", file, file.webkitRelativePath || file.name);
  const set = await api("problems", { method: "POST", body });
  // Should the campaign be refused, the next try uses this set.
  form.elements.problems.append(h("option", { value: set.name }, `${set.name} (${set.problems} problems)`));
  form.elements.problems.value = set.name;
  form.elements.problems.onchange();
  return set;
}

async function start(form, report) {
  const files = [...form.elements.files.files, ...form.elements.folder.files];
  if (form.elements.problems.value === UPLOAD) {
    if (!files.length) throw new Error("Choose the files or the folder with your problems.");
    const { skipped } = await upload(form, files);
    if (skipped.length) {
      const causes = skipped.slice(0, 10).map((entry) => `${entry.path}: ${entry.cause}`);
      return report([`${skipped.length} files were skipped. Press Start again to go on without them.`, ...causes].join("\n"));
    }
  }
  const data = new FormData(form);
  const { name, problems, method, goal, conjectures, budget, minutes, holdout } = Object.fromEntries(data);
  const prover = data.getAll("prover");
  const body = { name, problems, prover, method, goal, budget: +budget, train_time: 60 * minutes, holdout: holdout / 100 };
  if (conjectures !== "skip the problem") body.conjectures = conjectures;
  location.hash = `#/campaigns/${encodeURIComponent((await api("campaigns", { method: "POST", body })).name)}`;
}

function formFor(server, sets) {
  const pickers = [
    field("Files, or a zip or tar archive", h("input", { name: "files", type: "file", multiple: true })),
    field("Or a folder, with its includes", h("input", { name: "folder", type: "file", webkitdirectory: true })),
  ];
  const options = sets.map((set) => h("option", { value: set.name }, `${set.name} (${set.problems} problems)`));
  const problems = h("select", { name: "problems" }, h("option", { value: UPLOAD }, "Upload new problems"), options);
  problems.onchange = () => pickers.forEach((picker) => (picker.hidden = problems.value !== UPLOAD));
  const provers = Object.assign(choice("prover", server.provers), { multiple: true, required: true, size: server.provers.length });
  provers.value = server.provers[0];
  const message = h("p", { className: "error wide", role: "alert" });
  const button = h("button", { className: "primary" }, "Start");
  const form = h(
    "form",
    { className: "grid" },
    field("Name", h("input", { name: "name", required: true, maxLength: 100 })),
    field("Problems", problems),
    pickers,
    field("Prover; choose several with Ctrl or ⌘", provers),
    field("Goal", choice("goal", ["any", "proof", "model"])),
    field("Several conjectures in one file", choice("conjectures", ["skip the problem", "all", "any"])),
    field("Budget for one problem, in seconds", number("budget", 1, { min: 0.01 })),
    field("Train time, in CPU minutes", number("minutes", 20, { min: 0.01 })),
    field("Method", choice("method", server.methods)),
    field("Held out, in %", number("holdout", 25, { min: 0, max: 95 })),
    message,
    box("row wide", button),
  );
  form.onsubmit = async (event) => {
    event.preventDefault();
    const report = (text) => (message.textContent = text);
    report("");
    Object.assign(button, { disabled: true, textContent: "Reading the problems…" });
    await start(form, report).catch((error) => report(error.message));
    Object.assign(button, { disabled: false, textContent: "Start" });
  };
  return form;
}

export function startPage() {
  const body = box("", empty("Loading…"));
  async function load() {
    const [server, { problems }] = await Promise.all([api("server"), api("problems")]);
    body.replaceChildren(server.provers.length ? formFor(server, problems) : empty("This server has no prover. Start it with --prover."));
  }
  const explanation = "Slicewise trains on most of the problems, and ends by running the schedule on the rest.";
  return { element: box("narrow", card("New campaign", explanation, body)), updates: [[load, 0]] };
}
