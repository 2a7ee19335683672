// Small builders. Strings always become text nodes, so no name is ever read as markup.

export function h(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children.flat().filter((child) => child || child === 0));
  return element;
}

export const box = (className, ...children) => h("div", { className }, ...children);
export const soft = (text) => h("p", { className: "soft" }, text);
export const empty = (...children) => box("empty", ...children);
export const code = (text) => h("code", {}, text);
export const badge = (state) => h("span", { className: `badge ${state}` }, state);
export const field = (text, control) => h("label", {}, text, control);
export const choice = (name, values) => h("select", { name }, values.map((value) => h("option", { value }, value)));
export const number = (name, value, more) => h("input", { name, value, type: "number", step: "any", required: true, ...more });

export function table(headings, rows) {
  const line = (tag, cells) => h("tr", {}, cells.map((cell) => h(tag, {}, cell)));
  return box("scroll", h("table", {}, h("thead", {}, line("th", headings)), h("tbody", {}, rows.map((row) => line("td", row)))));
}

export function meter(share) {
  const filled = box("");
  filled.style.width = `${100 * Math.min(share || 0, 1)}%`;
  return box("meter", filled);
}

export function card(title, explanation, ...children) {
  return h("section", { className: "card", ariaLabel: title }, h("h2", {}, title), soft(explanation), ...children);
}

// Leaves the element alone when nothing has changed, which keeps its scroll position and selection.
export function refill(element, ...children) {
  const fresh = h("div", {}, ...children);
  if (fresh.innerHTML !== element.innerHTML) element.replaceChildren(...fresh.childNodes);
}

export const count = (value) => Math.round(value).toLocaleString("en");
export const percent = (share) => `${(100 * share).toFixed(1)}%`;

export function duration(seconds) {
  const [size, unit] = seconds >= 7200 ? [3600, "h"] : seconds >= 120 ? [60, "min"] : [1, "s"];
  return `${Number((seconds / size).toPrecision(3))} ${unit}`;
}
