"""Where the statements stop: one runnable case for each belief that is tempting and false."""

from rctheory.claims.counterexamples import geometry, laws, resolvents, smoothness

COUNTEREXAMPLES = {
    example.id: example for module in (laws, resolvents, smoothness, geometry) for example in module.EXAMPLES
}
