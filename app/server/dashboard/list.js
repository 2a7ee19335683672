// The list of campaigns.

import { api } from "./api.js";
import { badge, box, count, duration, empty, h, meter, refill, table } from "./dom.js";

const row = (campaign) => [
  h("a", { href: `#/campaigns/${encodeURIComponent(campaign.name)}` }, campaign.name),
  badge(campaign.state),
  campaign.prover,
  campaign.train_time ? campaign.method : "",
  duration(campaign.budget),
  count(campaign.runs),
  campaign.train_time
    ? box("", `${duration(campaign.prover_seconds)} of ${duration(campaign.train_time)}`, meter(campaign.prover_seconds / campaign.train_time))
    : duration(campaign.prover_seconds),
];

export function listPage() {
  const list = box("card list", empty("Loading…"));
  const start = h("a", { className: "button primary", href: "#/new" }, "Start a campaign");
  async function update() {
    const { campaigns } = await api("campaigns");
    const headings = ["Name", "State", "Prover", "Method", "Budget", "Runs", "Prover time"];
    const none = empty(h("h2", {}, "No campaigns yet"), "Upload some problems, and Slicewise learns a schedule for them.");
    refill(list, campaigns.length ? table(headings, campaigns.reverse().map(row)) : none);
  }
  document.title = "Slicewise";
  return { element: box("", box("row heading", h("h1", { className: "grow" }, "Campaigns"), start), list), updates: [[update, 2]] };
}
