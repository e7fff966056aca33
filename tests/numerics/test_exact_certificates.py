from fractions import Fraction

from rctheory.numerics.exact_certificates import _common_denominator


def test_fractions_are_recovered_from_their_residues():
    prime, fractions = 2**61 - 1, [Fraction(-5), Fraction(2, 7), Fraction(-3, 11), Fraction(1, 77)]
    residues = [value.numerator * pow(value.denominator, -1, prime) % prime for value in fractions]
    assert _common_denominator(residues, prime) == ([-385, 22, -21, 1], 77)
