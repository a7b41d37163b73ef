"""Learning curves and decision boundaries, from looks at live models."""

import time
from collections import deque
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import matplotlib
import numpy as np
from matplotlib.animation import PillowWriter
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, PercentFormatter

from ._client import Client
from ._errors import BadRequest
from ._points import Points

GRID = 48
TRAIL = 25
MOST_BOUNDARIES = 4
INKS = ["#c0392b", "#1f6fb2", "#2e8b57", "#8e44ad", "#b9770e", "#16a0a0"]
POINT_INKS = ["#f0b45a", "#8fa3b8", "#a8d08d", "#d7a6d0", "#d9c5a0"]


@dataclass
class Track:
    """What has been seen of one model."""

    name: str
    ink: str
    mark: tuple[int, int] | None = None
    curve: list[tuple[int, float]] = field(default_factory=list)
    scores: deque[Any] = field(default_factory=lambda: deque(maxlen=TRAIL))  # over the grid, newest last


def recent_error(recent: dict[str, float]) -> float:
    """For a model that predicts numbers, its RMSE as a share of the running mean's."""
    if "rmse" not in recent:
        return recent["error"]
    return recent["rmse"] / recent["baseline_rmse"] if recent["baseline_rmse"] > 0 else 0


class Picture:
    def __init__(self, figure: Any, names: list[str], points: Points | None) -> None:
        self.tracks = [Track(name, INKS[k % len(INKS)]) for k, name in enumerate(names)]
        self.points = points
        panels = min(len(names), MOST_BOUNDARIES) if points else 0
        figure.set_size_inches(max(7, 3.2 * panels), 5.6 if points else 4)
        layout = figure.add_gridspec(2 if points else 1, max(panels, 1), height_ratios=[3, 2] if points else [1])
        self.planes = [figure.add_subplot(layout[0, k]) for k in range(panels)]
        self.curves = figure.add_subplot(layout[-1, :])
        if points:
            low, high = points.places.min(axis=0), points.places.max(axis=0)
            margin = np.where(high > low, (high - low) / 50, 1)
            self.grid = np.meshgrid(*np.linspace(low - margin, high + margin, GRID).T)
            self.probes = [dict(zip(points.features, place)) for place in np.reshape(self.grid, (2, -1)).T.tolist()]

    def look(self, client: Client) -> None:
        for k, track in enumerate(self.tracks):
            stats = client.stats(track.name)
            if track.mark == (stats["epoch"], stats["version"]) or stats["examples"] == 0:
                continue
            track.mark = stats["epoch"], stats["version"]
            track.curve = [seen for seen in track.curve if seen[0] < stats["examples"]]  # a rollback goes back
            track.curve.append((stats["examples"], recent_error(stats["recent"])))
            if k < len(self.planes) and stats.get("task") != "regress":
                track.scores.append(client.predict(self.probes, model=track.name).scores.reshape(GRID, GRID, -1))

    def draw_boundary(self, axes: Any, scores: Any, **style: Any) -> None:
        """Where the one score is 0, or where each class stops beating the best of the others."""
        for k in range(scores.shape[2]):
            lead = scores[..., k] - (np.delete(scores, k, axis=2).max(axis=2) if scores.shape[2] > 1 else 0)
            if lead.min() < 0 < lead.max():
                axes.contour(*self.grid, lead, levels=[0], **style)

    def draw_plane(self, axes: Any, track: Track, points: Points) -> None:
        axes.clear()
        for k, label in enumerate(sorted(set(points.labels))):
            own = points.places[np.array(points.labels) == label]
            axes.scatter(*own.T, s=5, color=POINT_INKS[k % len(POINT_INKS)], linewidths=0)
        for age, scores in enumerate(reversed(track.scores)):
            self.draw_boundary(axes, scores, colors=track.ink, linewidths=0.8 if age else 2.2, alpha=0.35 if age else 1)
        unmoved = track.scores and not np.ptp(track.scores[-1], axis=(0, 1)).any()
        axes.set_title(track.name + " (has not learned these features)" * bool(unmoved), color=track.ink,
                       fontsize=8 if unmoved else 12)
        names = [name if isinstance(name, str) else f"feature {name}" for name in points.features]
        axes.set(xlabel=names[0], ylabel=names[1] if axes is self.planes[0] else "",
                 xlim=self.grid[0][0, [0, -1]], ylim=self.grid[1][[0, -1], 0])

    def draw(self) -> None:
        for axes, track in zip(self.planes, self.tracks):
            assert self.points
            self.draw_plane(axes, track, self.points)
        self.curves.clear()
        lines = [self.curves.plot(*np.reshape(track.curve, (-1, 2)).T, color=track.ink, marker="o", markersize=3,
                                  markevery=[-1] if track.curve else None)[0] for track in self.tracks]
        self.curves.legend(lines, [f" {track.name}" for track in self.tracks], frameon=False, loc="lower right",
                           ncols=min(len(lines), 4))
        highest = max((error for track in self.tracks for _, error in track.curve), default=0)
        self.curves.set(xlabel="examples learned", ylabel="recent error", ylim=(0, 1.15 * highest or 1))
        self.curves.xaxis.set_major_formatter(EngFormatter(sep=""))
        self.curves.yaxis.set_major_formatter(PercentFormatter(1))
        self.curves.spines[["top", "right"]].set_visible(False)


def show(client: Client, names: list[str], points: Points | None, interval: float) -> None:
    from matplotlib import pyplot

    figure = pyplot.figure("percept", layout="constrained")
    if figure.canvas.required_interactive_framework is None:
        raise BadRequest("there is no display for a window; give --output")
    picture = Picture(figure, names, points)
    while pyplot.get_fignums():
        picture.look(client)
        picture.draw()
        pyplot.pause(interval)


def record(client: Client, names: list[str], points: Points | None, output: Path, frames: int, interval: float) -> None:
    figure = Figure(layout="constrained")
    picture = Picture(figure, names, points)
    film = PillowWriter(fps=10) if output.suffix.lower() == ".gif" else None
    if film:
        film.setup(figure, output, dpi=80)
    for frame in range(frames):
        time.sleep(interval if frame else 0)
        picture.look(client)
        if film:
            picture.draw()
            film.grab_frame()
    if film:
        film.finish()
    else:
        picture.draw()
        figure.savefig(output, dpi=100)


def plot(client: Client, names: list[str] | None, points: Points | None, output: Path | None, frames: int,
         interval: float) -> None:
    stats = {name: client.stats(name) for name in names or client.list()}
    drawable = [name for name in stats if stats[name].get("task") != "choose"]
    if not drawable or (names and len(drawable) < len(stats)):
        raise BadRequest("a model that chooses has no error to draw; the daemon's page shows its reward")
    names = names or [name for name in drawable if stats[name]["examples"]] or drawable
    with matplotlib.rc_context({"text.parse_math": False}):  # a column's name stays text
        if output:
            record(client, names, points, output, frames, interval)
        else:
            show(client, names, points, interval)
