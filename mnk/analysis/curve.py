"""The accuracy of a training run's checkpoints, as a picture."""

import io
from collections.abc import Sequence


def accuracy_curve(title: str, places: Sequence[float], shares: Sequence[Sequence[float]]) -> bytes:
    """A PNG. Each of `shares` is an accuracy and the two ends of its interval."""
    from matplotlib.figure import Figure
    from matplotlib.ticker import PercentFormatter

    across, values, lows, highs = zip(
        *sorted((place, *share) for place, share in zip(places, shares, strict=True)), strict=True
    )
    figure = Figure(figsize=(7, 4), layout="constrained")
    axes = figure.subplots()
    axes.fill_between(across, lows, highs, alpha=0.25, linewidth=0, label="95% interval")
    axes.plot(across, values, marker="o")
    axes.set(title=title, xlabel="the number in the checkpoint's name", ylabel="right moves, where some move is wrong")
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.grid(alpha=0.3)
    axes.legend()
    picture = io.BytesIO()
    figure.savefig(picture, format="png", dpi=130)
    return picture.getvalue()
