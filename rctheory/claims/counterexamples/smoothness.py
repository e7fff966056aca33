"""A synchronization is only as smooth as the reservoir's contraction allows."""

import numpy as np

from rctheory import systems
from rctheory.campaign.evidence import Curve, Evidence, Figure, Panel, Table
from rctheory.campaign.study import Counterexample
from rctheory.claims.roughness import CAT_RATE, measured_exponent, predicted_exponent, weierstrass
from rctheory.verdict import Basis, Outcome, Verdict


def rough(seed: int) -> Evidence:
    measured, predicted = measured_exponent(0.6, seed), predicted_exponent(0.6)
    reason = (
        f"for a = 0.6 the measured Hölder exponent is {measured:.3f}, and the predicted one {predicted:.3f}"
    )
    x = np.linspace(-np.pi, np.pi, 600)
    line = np.column_stack([x, np.full_like(x, 0.5)])
    curves = [Curve(f"a = {a}", x.round(3), weierstrass(a)(line)[:, 0].round(3), "thin") for a in (0.2, 0.6)]
    panel = Panel("The cat map's synchronization", "x", "f(x, 0.5)", curves)
    figure = Figure("rough", "Below a = 1/λ = 0.382 the graph has a tangent; above it, none.", [panel])
    reproduced = Outcome.of(abs(measured - predicted) < 0.05 and measured < 0.9)
    return Evidence(Verdict("rough", reproduced, Basis.SAMPLED, reason), figures=[figure])


def second_derivative(seed: int) -> Evidence:
    # Term j of f is 4⁻ʲ·cos(k·θ), and ψ takes the frequency k = (m, n) to (m − n, 2n − m).
    m, n, rows = 1, 0, []
    for j in range(41):
        rows.append([j, (m * m + n * n) ** 0.5 / 4**j, (m * m + n * n) / 4**j])
        m, n = m - n, 2 * n - m
    growth = rows[-1][2] / rows[-2][2]
    bend = float(np.abs(systems.get("cat").psi.jet(np.ones((1, 2)), 2)[2]).max())
    exponent = measured_exponent(0.25, seed, difference=2)
    reason = (
        f"D²ψ = {bend:g}, yet the Fourier coefficients of D²f grow by {growth:.3f} a term (aλ² = "
        f"{CAT_RATE**2 / 4:.3f}), and second differences of f shrink like h^{exponent:.2f}, not h²"
    )
    table = Table("Sizes of the Fourier coefficients for a = 1/4.", ["term", "of Df", "of D²f"], rows[::10])
    reproduced = Outcome.of(bend == 0 and growth > 1 and 1 < exponent < 1.9)
    return Evidence(Verdict("second-derivative", reproduced, Basis.SAMPLED, reason), [table])


EXAMPLES = (
    Counterexample(
        id="rough",
        belief="Spectral radius below 1 makes f smooth.",
        explanation="On the cat map, with N = 1, A = a and ω = cos x, f is a Weierstrass function. For a above "
        "1/λ its Hölder exponent is ln(1/a)/ln λ, which is below 1.",
        claim="prop-2.3-i",
        run=rough,
    ),
    Counterexample(
        id="second-derivative",
        belief="‖Aᵏ‖·‖T²φ⁻ᵏ‖ < 1 makes f twice differentiable.",
        explanation="This is the condition of arXiv v1, if T² is read as the second derivative. The cat map is "
        "linear, so the condition holds for every A; but D²f also holds the square of Dψʲ, and with a = 1/4 "
        "f is C¹ and not C². The condition ρ(A)·Λ² < 1 used here is enough.",
        claim="prop-2.3-ii",
        run=second_derivative,
    ),
)
