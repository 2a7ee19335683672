// The plots. Plotly reads some tags in its texts, so every name goes through `plain`.

import { duration, empty, percent, refill } from "./dom.js";

const COLOURS = ["#6d83f7", "#14b8a6", "#f59e0b", "#ec6a9c", "#38a9e8", "#a479e9", "#84b83f", "#ef7b52", "#8a94ad"];
export const colour = (index) => COLOURS[index % COLOURS.length];

const themed = (name) => getComputedStyle(document.documentElement).getPropertyValue(name);

function plain(text, most = 70) {
  const short = text.length > most ? `${text.slice(0, most - 1)}…` : text;
  return short.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
}

// Draws what `figure` gives, or says `nothing` when it gives no traces.
function draw(element, nothing, figure) {
  const { traces, xaxis, yaxis, ...more } = figure();
  const state = JSON.stringify([traces, xaxis, more, themed("--text")]);
  if (element.state === state) return;
  Object.assign(element, { state, redraw: () => draw(element, nothing, figure) });
  if (!traces.length) {
    Plotly.purge(element);
    return refill(element, empty(nothing));
  }
  element.querySelector(".empty")?.remove();
  const axis = { gridcolor: themed("--line"), linecolor: themed("--line"), zeroline: false, ticks: "", automargin: true };
  const layout = {
    height: 310,
    margin: { l: 10, r: 14, t: 10, b: 10 },
    paper_bgcolor: "transparent",
    plot_bgcolor: "transparent",
    font: { color: themed("--soft"), family: "system-ui, sans-serif", size: 12 },
    colorway: COLOURS,
    legend: { orientation: "h", y: 1.02, yanchor: "bottom" },
    uirevision: "kept",
    xaxis: { ...axis, ...xaxis },
    yaxis: { ...axis, ...yaxis },
    ...more,
  };
  Plotly.react(element, traces, layout, { displayModeBar: false, responsive: true });
}

export function coverageChart(element, { discovery = [] }, { estimates }, evaluation) {
  const curves = discovery.filter((curve) => curve.share.at(-1) > 0);
  const end = Math.max(...curves.map((curve) => curve.seconds.at(-1)));
  const traces = curves.map((curve, index) => ({
    x: curve.seconds,
    y: curve.share,
    mode: "lines",
    line: { width: index ? 1.5 : 2.5 },
    name: index ? `any run of ${plain(curve.name, 20)} (${plain(curve.method, 12)})` : "solved by any run",
  }));
  if (estimates.length) {
    const [x, y] = [0, 1].map((column) => estimates.map((point) => point[column]));
    traces.push({ x, y, mode: "lines+markers", marker: { size: 5 }, name: "schedule, estimated" });
  }
  for (const [name, result] of Object.entries(curves.length && evaluation?.problems ? evaluation.contenders : {})) {
    const share = result.solved / evaluation.problems;
    traces.push({ x: [0, end], y: [share, share], mode: "lines", line: { dash: "dot", width: 1.5 }, name: `${name}, held out` });
  }
  const axes = { xaxis: { title: { text: "prover seconds" } }, yaxis: { tickformat: ".0%", rangemode: "tozero" }, showlegend: true };
  draw(element, "No problem has been solved yet.", () => ({ traces, ...axes }));
}

export function timeline(element, schedule, nothing) {
  const slices = schedule?.slices ?? [];
  const gain = (part) => (part.gain === null ? "" : `+${percent(part.gain)}`);
  const bars = {
    type: "bar",
    orientation: "h",
    base: slices.map((part) => part.start),
    x: slices.map((part) => part.seconds),
    y: slices.map((part) => `core ${part.core + 1}`),
    text: slices.map((part, index) => gain(part) || `${index + 1}`),
    textposition: "inside",
    insidetextanchor: "middle",
    textangle: 0,
    textfont: { color: "#10131c" },
    hovertext: slices.map((part) => `${plain(part.strategy)}<br>${duration(part.seconds)} ${gain(part)}`),
    hoverinfo: "text",
  };
  draw(element, nothing, () => ({
    traces: slices.length ? [{ ...bars, marker: { color: slices.map((_, index) => colour(index)), line: { color: themed("--card"), width: 2 } } }] : [],
    height: 70 + 42 * Math.min(schedule?.cores ?? 1, 12),
    barmode: "overlay",
    bargap: 0.1,
    uniformtext: { mode: "hide", minsize: 10 },
    uirevision: schedule?.budget,
    xaxis: { ticksuffix: " s", range: [0, schedule?.budget] },
    yaxis: { autorange: "reversed", showticklabels: schedule?.cores > 1 },
  }));
}

export function cactusChart(element, { cactus }) {
  const traces = cactus.map((curve, index) => ({
    x: curve.solved,
    y: curve.seconds,
    mode: "lines",
    line: { width: index ? 1.5 : 2.5 },
    name: plain(curve.name, 22),
    hovertext: plain(curve.name),
    hoverinfo: "x+y+text",
  }));
  const axes = { xaxis: { title: { text: "problems solved" } }, yaxis: { type: "log", ticksuffix: " s", dtick: "D2" } };
  draw(element, "No problem has been solved yet.", () => ({ traces, ...axes }));
}

export function runMap(element, { map }) {
  const cells = (value) => map.seconds.map((line, row) => line.map((seconds, column) => value(seconds, row, column)));
  const outcome = (seconds, failed) => (seconds === null ? (failed ? "not solved" : "not run") : duration(seconds));
  draw(element, "No problem has been solved yet.", () => {
    if (!map) return { traces: [] };
    const text = cells((s, row, column) => `${plain(map.strategies[row])}<br>${plain(map.problems[column])}: ${outcome(s, map.failed[row][column])}`);
    const common = { type: "heatmap", text, hoverinfo: "text", hoverongaps: false, ygap: 1 };
    const grey = [0, 1].map((end) => [end, themed("--line")]);
    const powers = [-3, -2, -1, 0, 1, 2, 3];
    const colorbar = { thickness: 10, outlinewidth: 0, tickvals: powers, ticktext: powers.map((power) => duration(10 ** power)) };
    return {
      traces: [
        { ...common, z: cells((_, row, column) => (map.failed[row][column] ? 1 : null)), colorscale: grey, showscale: false },
        { ...common, z: cells((s) => (s === null ? null : Math.log10(Math.max(s, 0.001)))), colorscale: [[0, "#14b8a6"], [0.5, "#6d83f7"], [1, "#ec6a9c"]], colorbar },
      ],
      xaxis: { title: { text: "problems, from easy to hard" }, showticklabels: false, showgrid: false },
      yaxis: { title: { text: "strategies" }, autorange: "reversed", showticklabels: false, showgrid: false },
    };
  });
}

export function optionChart(element, { options }) {
  const bars = {
    type: "bar",
    orientation: "h",
    x: options.map((entry) => entry.share),
    y: options.map((entry) => `${plain(entry.option, 28)} = ${plain(entry.best, 18)}`),
    hovertemplate: "%{x:.1%}<extra></extra>",
  };
  const axes = { xaxis: { tickformat: ".0%" }, yaxis: { autorange: "reversed", type: "category", ticksuffix: " ", dtick: 1 } };
  draw(element, "Too few strategies have been tried to tell.", () => ({ traces: options.length ? [bars] : [], ...axes }));
}
