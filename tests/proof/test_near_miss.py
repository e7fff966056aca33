"""A loop planted by least squares, which the rounding of its coefficients pulls apart by 2·10⁻¹⁷."""

from series_oracle import inverse_map, mp, series

import rctheory as rc

A = [
    [
        0.09423747884189101,
        -0.014030534723727806,
        0.1950329887202025,
        0.0496132298815882,
        -0.28369053049886844,
    ],
    [0.12305359260721489, 0.23254786939264982, 0.1841132063795081, -0.3397390201275998, 0.013013742546414648],
    [
        -0.05219290660192029,
        -0.18717225650911684,
        -0.06656881357049788,
        -0.050224221329080936,
        0.20939462052271438,
    ],
    [
        -0.08967754884301399,
        0.39138868013756783,
        -0.20950361920048632,
        -0.16894539170838696,
        -0.020448732505576654,
    ],
    [-0.019418212427603766, 0.145658545857102, 0.0134942965922567, 0.031925752375865556, 0.06341473748793439],
]
C = [
    -0.1297474199556658,
    -0.025054165920468094,
    0.019931798369839725,
    0.18801565311027307,
    -3.1487231269496734,
]
AMPLITUDES = [0.21895683981479785, 0.7219253070103611, 0.37472790022925256, 0.44523163006559535]
PHASES = [-2.410286724996653, 1.7114881230835297, 2.087300753053012, 2.086597614622942]


def test_a_bound_at_the_edge_of_float64_is_below_the_true_least_stretch():
    omega, reservoir = rc.TrigObservation([[1], [2], [3], [4]], AMPLITUDES, PHASES), rc.LinearReservoir(A, C)

    def stretch(x, y):
        first, second = (series(inverse_map("rotation"), omega, reservoir, [point], 70) for point in (x, y))
        return (first - second) / (x - y)

    x, y, step = mp.mpf(1.364054784), mp.mpf(1.364368943), mp.mpf(10) ** -15
    for _ in range(3):
        here = stretch(x, y)
        slopes = mp.matrix([list(stretch(x + step, y) - here), list(stretch(x, y + step) - here)]).T / step
        x, y = mp.matrix([x, y]) - mp.lu_solve(slopes, here)
    proof = rc.prove_embedding(rc.Synchronization(rc.systems.get("rotation"), omega, reservoir))
    assert 0 < proof.margin <= mp.norm(stretch(x, y)) < 6.3e-14
