"""A small fixed picture for each statement, which shows what it says. None of them is evidence."""

from typing import Any

import numpy as np
from scipy.spatial import KDTree

from rctheory import systems
from rctheory.campaign.evidence import Curve, Figure, Panel, Style
from rctheory.numerics.whitening import principal_components
from rctheory.reservoirs import LinearReservoir, Reservoir, TanhReservoir
from rctheory.systems.observations import TrigObservation
from rctheory.theory.synchronization import Synchronization

_ANGLES = np.linspace(-np.pi, np.pi, 161)
_WAVE = TrigObservation([[1], [2]], [1, 0.35], [0, 1])
_TWICE_AROUND = TrigObservation([[2], [1]], [1, 0.8], [0, 0])
_SHEAR = np.array([[1.0, 1.0], [0.0, 1.0]])


def _curve(label: str, x: Any, y: Any, style: Style = "line", colour: int | None = None) -> Curve:
    return Curve(label, np.round(x, 3), np.round(y, 3), style, colour)


def _path(label: str, points: Any, style: Style = "line", colour: int | None = None) -> Curve:
    return _curve(label, points[:, 0], points[:, 1], style, colour)


def _on_circle(reservoir: Reservoir, observation: TrigObservation = _WAVE) -> Synchronization:
    return Synchronization(systems.get("rotation"), observation, reservoir, 1e-6)


def _pair() -> LinearReservoir:
    return LinearReservoir([[0.6, 0], [0.5, 0.4]], [1, 0])


def forgetting() -> Figure:
    network = TanhReservoir([[0.6, 0.55], [-0.55, 0.6]], [0.15, 0.05])
    f, steps = _on_circle(network), np.arange(1, 21)
    path = f.system.trajectory([0.0], len(steps))
    starts = [(1, 1), (-1, -1), (1, -1), (-1, 0.5), (0.3, 0.3)]
    runs = [network.drive(f.observation(path), initial=start)[:, 0] for start in starts]
    curves = [_curve("" if k else "from five starts", steps, run, "thin", 1) for k, run in enumerate(runs)]
    curves.append(_curve("f at the system's point", steps, f(path)[:, 0], colour=0))
    caption = "A tanh reservoir forgets its start. What is left depends only on where the system is."
    return Figure("thm-2.1", caption, [Panel("One input, five starts", "step", "first node", curves)])


def driven_onto_the_series() -> Figure:
    f = _on_circle(_pair())
    states = f.reservoir.drive(f.observation(f.system.trajectory([0.0], 45)), initial=[7, 6])
    curves = [
        _path("the series, all round the circle", f(_ANGLES)),
        _path("the first steps", states[:8], "dashed", 1),
        _path("driven states", states, "points", 1),
    ]
    caption = "From a distant start, the driven states land on the curve that the series draws."
    return Figure("cor-2.2", caption, [Panel("Two nodes, driven by a rotation", "x₁", "x₂", curves)])


def partial_sums() -> Figure:
    f = _on_circle(LinearReservoir([[0.7, 0], [3, 0.7]], [1, 0]))
    curves = [
        _curve(f"{n} terms", _ANGLES, f.derivative(_ANGLES, 0, terms=n)[:, 1], "dashed") for n in (2, 4, 16)
    ]
    curves.append(_curve("all terms", _ANGLES, f(_ANGLES)[:, 1]))
    caption = "The partial sums overshoot at first, since ‖A‖ is above 3, and then settle, since ρ(A) is 0.7."
    return Figure("prop-2.3-i", caption, [Panel("The series converges", "angle θ", "second node", curves)])


def losing_smoothness() -> Figure:
    system, sine = systems.get("north-south", mu=0.5), TrigObservation([[1]], [1], [-np.pi / 2])
    angles = np.linspace(-1, 1, 161) ** 3
    maps = {
        f"ρ = {radius}: {words}": Synchronization(system, sine, LinearReservoir([[radius]], [1]), 1e-6)
        for radius, words in ((0.2, "C²"), (0.45, "C¹"), (0.8, "only continuous"))
    }
    values = [_curve(label, angles, f(angles)[:, 0]) for label, f in maps.items()]
    slopes = [_curve(label, angles, f.jacobian(angles)[:, 0, 0]) for label, f in list(maps.items())[:2]]
    panels = [Panel("f", "angle θ", "f", values), Panel("Its slope", "angle θ", "Df", slopes)]
    caption = (
        "Near a fixed point where Λ = 2. Past ρ = 1/4 the slope has a spike, and past 1/2 it is infinite."
    )
    return Figure("prop-2.3-ii", caption, panels)


def nearby_observations() -> Figure:
    rng, curves = np.random.default_rng(0), [_path("ω", _on_circle(_pair())(_ANGLES))]
    for k in range(5):
        nudged = TrigObservation([[1], [2], [3]], rng.normal([1, 0.35, 0], 0.08), [0, 1, rng.uniform(0, 6)])
        image = _on_circle(_pair(), nudged)(_ANGLES[::2])
        curves.append(_path("" if k else "ω, slightly changed", image, "thin", 1))
    caption = "A small change of the observation moves the image a little, so an embedding stays one."
    return Figure("prop-2.3-iii", caption, [Panel("Six images of the circle", "x₁", "x₂", curves)])


def never_stopping() -> Figure:
    curves = []
    for size, words in ((1, "stops and turns back"), (2, "never stops")):
        speeds = np.linalg.norm(_on_circle(LinearReservoir.takens(size)).jacobian(_ANGLES), axis=(1, 2))
        curves.append(_curve(f"N = {size}: {words}", _ANGLES, speeds))
    panel = Panel("The speed of the image", "angle θ", "‖Df‖", curves, levels=[(0, "")])
    caption = "As θ goes round the circle, an immersion keeps moving. That takes N = 2q = 2 nodes."
    return Figure("thm-3.1", caption, [panel])


def crossing_opens() -> Figure:
    f = _on_circle(LinearReservoir.takens(3), _TWICE_AROUND)
    # ω is even, so the first two delays agree at θ and 1 − θ wherever ω(θ) = ω(θ − 1).
    image, angle = f(_ANGLES), 0.5 + np.arccos(-0.4 * np.sin(0.5) / np.sin(1))
    twins = f([angle, 1 - angle])
    lower = (angle, 1 - angle)[twins[:, 2].argmin()]
    hidden = np.where(np.abs(_ANGLES - lower)[:, None] < 0.09, np.nan, image)
    views = (
        ("N = 2: the curve crosses itself", image, 1, "two angles, one state"),
        ("N = 3, from above: one strand passes over", hidden, 1, None),
        ("N = 3, from the side: they are apart", image, 2, "the same two angles"),
    )
    panels = []
    for title, points, up, label in views:
        marks = [_curve(label, twins[:, 0], twins[:, up], "marks")] if label else []
        panels.append(
            Panel(title, "x₁", "x" + "₁₂₃"[up], [_curve("image", points[:, 0], points[:, up]), *marks])
        )
    return Figure(
        "thm-4.1", "A third node lifts one strand off the other, so each state names one angle.", panels
    )


def from_signal_to_shape() -> Figure:
    f = _on_circle(LinearReservoir.random(7, spectral_radius=0.6, rng=1))
    points, states = f.along(150, discard=50, rng=0)
    hidden = _curve("points", np.cos(points[:, 0]), np.sin(points[:, 0]), "points")
    signal = _curve("ω", np.arange(40), f.observation(points[:40]), "marked")
    image = _path("states", principal_components(states, 2), "points")
    panels = [
        Panel("A hidden system on a circle", "cos θ", "sin θ", [hidden], equal=True),
        Panel("One observed number a step", "step", "ω", [signal]),
        Panel("States of a random reservoir", "first component", "second component", [image]),
    ]
    return Figure(
        "thm-4.5", "Seven random nodes see only the signal, yet their states form a circle again.", panels
    )


def delays() -> Figure:
    f = _on_circle(LinearReservoir.takens(2))
    signal = f.observation(f.system.trajectory([0.0], 40))
    curves = [
        _path("f of the shift", f(_ANGLES)),
        _curve("pairs from the signal", signal[1:], signal[:-1], "marks"),
    ]
    panel = Panel("A shift of two nodes", "this observation", "the one before", curves)
    return Figure("takens", "The state of a shift is the last N observations.", [panel])


def change_of_basis() -> Figure:
    A, C = _pair().A, _pair().C
    other = LinearReservoir(_SHEAR @ A @ np.linalg.inv(_SHEAR), _SHEAR @ C)
    image = _on_circle(_pair())(_ANGLES)
    curves = [
        _path("f of (A, C)", image),
        _path("f of (PAP⁻¹, PC)", _on_circle(other)(_ANGLES)),
        _path("P f", image[::8] @ _SHEAR.T, "marks"),
    ]
    caption = "A new basis only shears or stretches the image, which makes and removes no crossing."
    return Figure("similarity", caption, [Panel("P is a shear", "x₁", "x₂", curves)])


def next_observation() -> Figure:
    f = _on_circle(LinearReservoir.haar(3, spectral_radius=0.5, rng=0))
    points, states = f.along(800, discard=50, rng=0)
    signal, curves = f.observation(points), []
    for label, seen in (("the last observation", signal[:, None]), ("the reservoir's state", states)):
        nearest = KDTree(seen[:699]).query(seen[700:-1])[1]
        curves.append(_curve(f"from {label}", signal[701:], signal[nearest + 1], "points"))
    panel = Panel("Predicting by the nearest example", "true next observation", "predicted", curves)
    caption = (
        "One observation leaves two futures open. The state settles which, and predicts on the diagonal."
    )
    return Figure("conjugacy", caption, [panel])
