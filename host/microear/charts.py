"""Plots for reports and for `compare --chart`."""

import io
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import matplotlib
from matplotlib.figure import Figure

from microear import files
from microear.errors import MicroearError

if TYPE_CHECKING:
    from microear.comparison import Performance
    from microear.evaluation import Evaluation

MAKER = "microear chart"
FORMATS = {"png": "Software", "svg": "Creator"}  # and the field that names a file's maker
TEAL, AMBER, RED, GREY = "#0f8b8d", "#e09f3e", "#c8463d", "#9aa5ad"
METHOD_COLOURS = {"measured": AMBER, "emulated": TEAL, "estimated": GREY}
PANELS = {
    "cycles_per_band_sample": "cycles per band and sample",
    "cpu_percent": "CPU, %",
    "latency_ms": "latency, ms",
    "ram_bytes": "RAM, bytes",
    "flash_bytes": "flash, bytes",
    "words_fit": "words that fit (estimate)",
}


def check_destination(path: Path) -> None:
    if path.suffix.lower()[1:] not in FORMATS:
        raise MicroearError(f"{path} is not a kind of chart. End its name in .png or .svg.")
    files.check_replaceable(path, MAKER.encode(), "chart")


def render(figure: Figure, kind: str) -> bytes:
    for axes in figure.axes:
        axes.spines[["top", "right"]].set_visible(False)
    buffer = io.BytesIO()
    with matplotlib.rc_context({"svg.hashsalt": MAKER}):
        figure.savefig(buffer, format=kind, dpi=130, metadata={FORMATS[kind]: MAKER, "Date": None})
    return buffer.getvalue()


def save(figure: Figure, path: Path) -> None:
    check_destination(path)
    files.write_file(path, render(figure, path.suffix.lower()[1:]))


def boards(performances: Sequence["Performance"]) -> Figure:
    rows = [performance.as_json() for performance in performances]
    figure = Figure(figsize=(11, 2.2 + 0.6 * len(rows)), layout="constrained")
    names = [f"{row['target']} ({row['method']})".replace("$", r"\$") for row in rows]
    colours = [METHOD_COLOURS[row["method"]] for row in rows]
    for axes, (key, title) in zip(
        figure.subplots(2, 3, sharey=True).flat, PANELS.items(), strict=True
    ):
        values = [row[key] for row in rows]
        bars = axes.barh(names, [value or 0 for value in values], color=colours)
        labels = ["-" if v is None else f"{v:,.0f}" if v >= 100 else f"{v:.3g}" for v in values]
        axes.bar_label(bars, labels, padding=3)
        known = [value for value in values if value]
        if known and max(known) > 30 * min(known):
            axes.set_xscale("log")
            axes.set_xlim(min(known) / 3, max(known) * 5)
            title += " (log)"
        else:
            axes.set_xlim(0, 1.25 * max(known, default=1))
        axes.set_title(title, loc="left", fontsize=11)
    figure.axes[0].invert_yaxis()
    return figure


def conditions(evaluation: "Evaluation") -> Figure:
    tallies = {"as recorded": evaluation.tally, **evaluation.conditions}
    figure = Figure(figsize=(8, 1.2 + 0.3 * len(tallies)), layout="constrained")
    axes = figure.subplots()
    right = [100 * tally.right / tally.takes for tally in tallies.values()]
    wrong = [100 * tally.wrong / tally.takes for tally in tallies.values()]
    axes.barh(list(tallies), 100, color="#e3e8ea", label="no answer")
    axes.barh(list(tallies), right, color=TEAL, label="right")
    axes.barh(list(tallies), wrong, left=right, color=RED, label="wrong")
    axes.set(xlabel="% of takes", xlim=(0, 100))
    axes.invert_yaxis()
    figure.legend(loc="outside upper right", ncols=3, frameon=False)
    return figure


def trade_off(evaluation: "Evaluation") -> Figure:
    """Misses against false triggers, or against the best stand-in that the data allows."""
    points = evaluation.curve
    misses = [100 - 100 * point.tally.right / point.tally.takes for point in points]
    if evaluation.false_triggers:
        label = "false triggers an hour"
        errors = [point.false_triggers / evaluation.false_triggers.hours for point in points]
    elif evaluation.unknown:
        label = "unknown words accepted, %"
        errors = [100 * point.unknown_accepted / evaluation.unknown for point in points]
    else:
        label = "wrong words, % (false triggers were not measured)"
        errors = [100 * point.tally.wrong / point.tally.takes for point in points]
    figure = Figure(figsize=(8, 3.6), layout="constrained")
    axes = figure.subplots()
    axes.plot(errors, misses, "o-", color=TEAL, clip_on=False)
    places: dict[tuple[float, float], list[int]] = {}
    for point, place in zip(points, zip(errors, misses, strict=True), strict=True):
        places.setdefault(place, []).append(point.sensitivity)
    for place, settings in places.items():
        text = f"{settings[0]}–{settings[-1]}" if len(settings) > 1 else str(settings[0])
        axes.annotate(text, place, (6, 6), textcoords="offset points")
    axes.set(xlabel=label, ylabel="takes missed, %")
    axes.set(xlim=(0, 1.1 * max(*errors, 1)), ylim=(0, 1.1 * max(*misses, 1)))
    return figure
