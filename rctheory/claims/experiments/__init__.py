"""The published experiments on chaotic attractors, and the conjugacy claim as learned from data."""

from rctheory.campaign.study import Study
from rctheory.claims.experiments import filtering, learned_lorenz, multipliers, reconstruction, valid_time

EXPERIMENTS = (
    Study(
        id="reconstruction",
        title="Attractors rebuilt from one coordinate",
        description="As in Grigoryeva, Hart and Ortega: the first coordinate drives a linear "
        "reservoir whose entries are "
        "uniform on ±0.5, with A divided by its Frobenius norm. Attractors are not compact manifolds, so the "
        "theorems do not cover them, and injectivity is checked on the samples. Lorenz observed through z is "
        "the control, which must fail.",
        run=reconstruction.run,
    ),
    Study(
        id="filtering",
        title="Filtering and one-step forecast of noisy Lorenz",
        description="As in Grigoryeva, Hart and Ortega: Lorenz's x with noise of variance 0.25 "
        "drives a reservoir of 20 "
        "states with A = 0.9 × a Haar orthogonal matrix, and a readout predicts the next clean value. About "
        "one draw of A in five misses the limit, so the reservoir is chosen among several on the training data. "
        "The first draw is shown beside it. The network has the paper's shape.",
        run=filtering.run,
    ),
    Study(
        id="valid-time",
        title="A tanh reservoir in closed loop",
        description="The reservoir of Platt et al. (arXiv:2201.08910), with 800 states, is trained on "
        "10,000 steps of the "
        "full Lorenz state and then runs on its own output. With their ridge the mean valid time is about "
        "10 Lyapunov times, and a small sample can fall below 9.5. The verdict is on the same reservoirs with "
        "the smaller ridge that solving by QR allows. Both are shown.",
        run=valid_time.run,
    ),
    Study(
        id="learned-lorenz",
        title="Lorenz learned from x alone",
        description="If the states embed the attractor, then y, z and the next x are functions of "
        "them, and the learned "
        "map has Lorenz's Lyapunov exponent. A linear reservoir is driven by x, and read out through random "
        "Fourier features. Slight noise on the training input teaches the map to return to the attractor.",
        run=learned_lorenz.run,
    ),
    Study(
        id="learned-multipliers",
        title="Multipliers of the learned map",
        description="A readout h learns the next observation from states on f(M), which gives the map x ↦ Ax + C h(x). "
        "Along the tangent spaces of f(M), its derivative around each periodic orbit must have the system's "
        "own multipliers. The verdict is on readouts trained near each point of the orbit. One readout for all of "
        "f(M) is shown beside them: it misses where f is close to singular, as when two multipliers are close.",
        run=multipliers.run,
    ),
)
