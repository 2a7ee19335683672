"""Draws held-out coverage against training time, from the benchmark's results. It needs the `plots` extra.

python benchmarks/live/plot.py docs/coverage.svg
"""

import sys

import cells
import matplotlib.pyplot as plt
from report import Entry
from sets import SETS

# Each trained method's label, colour and marker.
STYLES = {
    cells.DEFAULT: ("Slicewise", "#0072b2", "o"),
    cells.NO_SEARCH: ("built-in strategies only", "#56b4e9", "v"),
    cells.RELEASE: (cells.RELEASE, "#999999", "P"),
    "hydra-smac": ("Hydra+SMAC", "#d55e00", "s"),
    "random": ("random search", "#e69f00", "^"),
    "spider": ("Spider", "#009e73", "D"),
}
RIVAL_LINES = {1: ":", 4: "--"}  # by budget

records = cells.Records(cells.RESULTS / cells.RACED)
minutes = sorted({cell.minutes for cell in records if cell.method == cells.DEFAULT})
plt.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "", "axes.spines.top": False, "axes.spines.right": False})
figure, panels = plt.subplots(1, len(SETS), figsize=(10, 3.6), sharex=True, layout="constrained")
for panel, name in zip(panels, SETS, strict=True):
    for method, (label, colour, marker) in STYLES.items():
        trained = sorted({cell for cell in records if cell[:2] == (name, method)})
        entries = dict.fromkeys(Entry(method, cell.minutes, *cell.forms[0]) for cell in trained)
        by_seed = {entry.minutes: 100 * entry.solved(records)[name].mean(axis=1) for entry in entries}
        panel.plot(list(by_seed), [shares.mean() for shares in by_seed.values()], marker=marker, c=colour, label=label)
        for time, shares in by_seed.items():
            panel.vlines(time, shares.min(), shares.max(), colour)
    for budget, dashes in RIVAL_LINES.items():
        if (solved := Entry(cells.RIVAL, 0, budget).solved(records).get(name)) is not None:
            panel.axhline(100 * solved.mean(), c="black", ls=dashes, lw=1, label=f"casc in {budget} s")
    panel.set(title=name, xscale="log", xlabel="CPU minutes of training")
    panel.set_xticks(minutes, map(str, minutes))
    panel.minorticks_off()
panels[0].set_ylabel("held-out problems proved in 1 s, %")
handles = {line.get_label(): line for panel in panels for line in panel.get_legend_handles_labels()[0]}
figure.legend(handles.values(), handles, loc="outside lower center", ncols=4, frameon=False)
figure.savefig(sys.argv[1], metadata={"Date": None, "Creator": None})
