"""Computer-assisted proofs about a synchronization over the whole manifold."""
