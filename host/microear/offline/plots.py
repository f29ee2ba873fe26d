"""The papers' figures, as PNG."""

import numpy as np
from matplotlib.figure import Figure

from microear import charts
from microear.offline.eeg_features import DIMENSIONS
from microear.offline.job import History
from microear.offline.scoring import Score

MOST_CATEGORIES = 60


def _literal(text: str) -> str:
    return text.replace("$", r"\$")


def learning_curves(histories: dict[str, History]) -> bytes:
    measures = [name for name in ("loss", "accuracy") if name in next(iter(histories.values()))]
    figure = Figure(figsize=(5.5 * len(measures), 3.6), layout="constrained")
    for axes, measure in zip(
        figure.subplots(1, len(measures), squeeze=False)[0], measures, strict=True
    ):
        for colour, (branch, history) in enumerate(histories.items()):
            epochs = np.arange(len(history[measure])) + 1
            axes.plot(epochs, history[measure], f"C{colour}", label=f"{branch}, training")
            if held_out := history.get(f"validation {measure}"):
                axes.plot(epochs, held_out, f"C{colour}--", label=f"{branch}, validation")
        axes.set(xlabel="epoch", ylabel=measure)
    figure.axes[0].legend(frameon=False, fontsize=8)
    return charts.render(figure, "png")


def explained_variance(shares: np.ndarray) -> bytes:
    total = 100 * np.cumsum(shares)
    kept = min(DIMENSIONS, len(total))
    figure = Figure(figsize=(5.5, 3.6), layout="constrained")
    axes = figure.subplots()
    axes.plot(np.arange(len(total)) + 1, total, color=charts.TEAL)
    axes.axvline(kept, color=charts.GREY, label=f"{kept} kept: {total[kept - 1]:.0f}%")
    axes.set(xlabel="kernel PCA components", ylabel="cumulative explained variance, %")
    axes.legend(frameon=False)
    return charts.render(figure, "png")


def bars(scores: dict[str, dict[str, Score]]) -> bytes:
    """A bar with its interval for each model in each category, and chance as a black tick."""
    categories = list(dict.fromkeys(name for own in scores.values() for name in own))
    categories = categories[:MOST_CATEGORIES]
    width = 0.8 / len(scores)
    figure = Figure(figsize=(4 + 0.2 * len(scores) * len(categories), 4), layout="constrained")
    axes = figure.subplots()
    for offset, (model, own) in enumerate(scores.items()):
        shown = {at: own[name] for at, name in enumerate(categories) if name in own}
        places = np.array(list(shown)) + (offset + 0.5) * width - 0.4
        value, low, high, chance = (
            100
            * np.array(
                [(score.value, score.low, score.high, score.chance) for score in shown.values()]
            ).T
        )
        errors = np.maximum([value - low, high - value], 0)
        axes.bar(places, value, width, yerr=errors, ecolor=charts.GREY, label=model)
        axes.plot(places, chance, "k_")
        axes.set_ylabel(f"{next(iter(own.values())).metric}, %")
    axes.set_xticks(range(len(categories)), map(_literal, categories), rotation=30, ha="right")
    figure.legend(loc="outside upper right", ncols=2, frameon=False, fontsize=8)
    return charts.render(figure, "png")
