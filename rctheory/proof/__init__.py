"""Computer-assisted proofs that a synchronization is an embedding, is not one, or resolves an attractor."""

from rctheory.proof.attractor import Resolution, prove_resolution
from rctheory.proof.envelope import Certificate, RejectedCertificate
from rctheory.proof.prove import prove_embedding
from rctheory.proof.replay import recheck
from rctheory.proof.result import Proof

__all__ = [
    "Certificate",
    "Proof",
    "RejectedCertificate",
    "Resolution",
    "prove_embedding",
    "prove_resolution",
    "recheck",
]
