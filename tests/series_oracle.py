"""The catalogue and the series once more, in mpmath, sharing no code with the library."""

import mpmath

mp = mpmath.mp.clone()
mp.dps = 60


def mobius(slope, angle):
    return angle + 2 * mp.atan((slope - 1) * mp.sin(angle) / ((1 + slope) + (1 - slope) * mp.cos(angle)))


def inverse_map(name, mu=0.8, nu=0.75, alpha=1.0, beta=1.0):
    def u(angle):
        return mobius(1 / mp.mpf(mu), angle)

    def v(angle):
        return mobius(1 / mp.mpf(nu), angle)

    def loxodromic(x, y, z):
        w = mp.mpc(x, y) / (mp.norm([x, y, z]) - z) / (mu * mp.expj(beta))
        return [entry / (abs(w) ** 2 + 1) for entry in (2 * w.real, 2 * w.imag, abs(w) ** 2 - 1)]

    if name.startswith("locked-"):
        n = int(name.removeprefix("locked-"))
        return lambda x: [u(n * x - 2 * mp.pi) / n]
    if name.startswith(("rotation", "translation")):
        return lambda *angles: [angle - alpha * mp.sqrt(k) for k, angle in enumerate(angles, 1)]
    return {
        "skew": lambda x, y: [x - alpha, y - x],
        "north-south": lambda x: [u(x)],
        "flip": lambda x: [-u(2 * x) / 2],
        "product": lambda x, y: [u(x), v(y)],
        "quarter-turn": lambda x, y: [u(y), -x],
        "mixed-periods": lambda x, y: [u(x), v(6 * y) / 6 - 5 * mp.pi / 6 - mp.pi / 6 * mp.cos(x)],
        "quarter-turn-3": lambda x, y, z: [u(y), -x, v(z)],
        "loxodromic": loxodromic,
        "scalar-node": lambda x, y: [u(x), u(y)],
        "jordan-node": lambda x, y: [u(x), u(y) + mp.sin(x) / 2],
        "cat": lambda x, y: [x - y, -x + 2 * y],
    }[name]


def observe(observation, point):
    data = observation.to_dict()
    if data["kind"] == "polynomial":
        terms = zip(data["exponents"], data["coefficients"], strict=True)
        unit = [entry / mp.norm(point) for entry in point]
        return mp.fsum(c * mp.fprod(x**k for x, k in zip(unit, powers, strict=True)) for powers, c in terms)
    terms = zip(data["frequencies"], data["amplitudes"], data["phases"], strict=True)
    return mp.fsum(a * mp.cos(mp.fdot(k, point) + p) for k, a, p in terms)


def series(psi, observation, reservoir, point, terms):
    A, column = mp.matrix(reservoir.dense_A.tolist()), mp.matrix(reservoir.C.tolist())
    point, total = list(map(mp.mpf, point)), mp.zeros(reservoir.size, 1)
    for _ in range(terms):
        total += column * observe(observation, point)
        point, column = psi(*point), A * column
    return total


def jet_along(psi, observation, reservoir, point, direction, terms):
    """f and its first two derivatives along a tangent vector, by differences far below float64's reach."""
    step = mp.mpf(10) ** -20
    before, here, after = (
        series(
            psi,
            observation,
            reservoir,
            [x + k * step * d for x, d in zip(point, direction, strict=True)],
            terms,
        )
        for k in (-1, 0, 1)
    )
    return here, (after - before) / (2 * step), (after - 2 * here + before) / step**2


def distance(exact, computed):
    return float(mp.norm(exact - mp.matrix(computed.tolist())))
