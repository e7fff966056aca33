"""Proofs that the states of a linear reservoir determine the point of an invariant set in a box."""

from rctheory.proof.attractor.prove import prove_invariant_embedding, prove_resolution
from rctheory.proof.attractor.verdicts import Resolution

__all__ = ["Resolution", "prove_invariant_embedding", "prove_resolution"]
