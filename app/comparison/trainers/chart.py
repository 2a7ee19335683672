"""Held-out coverage against prover time."""

import html
from collections.abc import Mapping, Sequence
from itertools import cycle
from typing import Any

import plotly.graph_objects as go
from plotly.colors import hex_to_rgb, qualitative


def coverage_chart(curves: Mapping[str, Sequence[Mapping[str, Any]]]) -> Any:
    figure = go.Figure()
    for (method, points), colour in zip(curves.items(), cycle(qualitative.D3)):
        name, times = html.escape(method), [point["train_time"] for point in points]
        low, high = zip(*(point["interval"] or [point["mean"]] * 2 for point in points), strict=True)
        figure.add_scatter(
            x=times + times[::-1],
            y=high + low[::-1],
            mode="lines",
            fill="toself",
            fillcolor=f"rgba{(*hex_to_rgb(colour), 0.15)}",
            line={"width": 0} if len(times) > 1 else {"color": colour},
            legendgroup=name,
            showlegend=False,
            hoverinfo="skip",
        )
        means = [point["mean"] for point in points]
        figure.add_scatter(x=times, y=means, name=name, legendgroup=name, mode="lines+markers", line_color=colour)
    return figure.update_layout(
        template="plotly_white",
        title="Held-out coverage, with 95% bands over seeds",
        xaxis={"type": "log", "title": "prover seconds of training"},
        yaxis={"tickformat": ".1%", "title": "held-out problems solved"},
        showlegend=True,
    )
