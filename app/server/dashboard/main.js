// Routing, the theme, and keeping the present page up to date.

import { rememberToken } from "./api.js";
import { campaignPage } from "./campaign.js";
import { box, card, empty, field, h } from "./dom.js";
import { listPage } from "./list.js";
import { startPage } from "./start.js";

const main = document.querySelector("main");
const notice = document.querySelector("#notice");
let visit = 0;

function askForToken() {
  const input = h("input", { type: "password", required: true, autocomplete: "current-password", pattern: "[ -~]+" });
  const onsubmit = (event) => {
    event.preventDefault();
    rememberToken(input.value.trim());
    route();
  };
  const form = h("form", { className: "row", onsubmit }, field("Token", input), h("button", { className: "primary" }, "Sign in"));
  const reason = sessionStorage.getItem("token") ? "That token was refused." : "This server needs the token that its operator set.";
  main.replaceChildren(box("narrow", card("Sign in", reason, form)));
}

function pageFor(hash) {
  const [, kind, name] = hash.split("/");
  if (kind === "campaigns" && name) return campaignPage(decodeURIComponent(name));
  return kind === "new" ? startPage() : listPage();
}

// A page has an element and some updates. Each is repeated, and a slow one holds up no other.
function route() {
  const mine = ++visit;
  const { element, updates } = pageFor(location.hash);
  const faults = new Map();
  main.querySelectorAll(".js-plotly-plot").forEach((plot) => Plotly.purge(plot));
  main.replaceChildren(element);
  notice.hidden = true;
  updates.forEach(async ([update, seconds]) => {
    while (mine === visit) {
      const error = await update().then(() => null, (thrown) => thrown);
      if (mine !== visit) return;
      if (error?.status === 401 || error?.status === 404) {
        visit++;
        if (error.status === 401) askForToken();
        else main.replaceChildren(box("card", empty(error.message, h("p", {}, h("a", { href: "#/" }, "All campaigns")))));
        return;
      }
      faults.set(update, error?.message);
      notice.textContent = [...faults.values()].find(Boolean) ?? "";
      notice.hidden = !notice.textContent;
      if (!seconds && !error) return;
      await new Promise((resolve) => setTimeout(resolve, 1000 * (seconds || 2) * (document.hidden ? 10 : 1)));
    }
  });
}

function setTheme(theme) {
  document.documentElement.dataset.theme = theme;
  document.querySelectorAll(".js-plotly-plot").forEach((plot) => plot.redraw());
}

document.querySelector("#theme").onclick = () => {
  localStorage.setItem("theme", document.documentElement.dataset.theme === "dark" ? "light" : "dark");
  setTheme(localStorage.getItem("theme"));
};
setTheme(localStorage.getItem("theme") ?? (matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light"));
addEventListener("hashchange", route);
route();
