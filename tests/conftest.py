import os

# Test workers times BLAS threads would oversubscribe the cores.
for variable in ("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS"):
    os.environ.setdefault(variable, "1")

from hypothesis import HealthCheck, settings  # noqa: E402

quick = settings(
    parent=settings.get_profile("default"),
    max_examples=50,
    deadline=None,
    derandomize=True,
    print_blob=True,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.register_profile("quick", parent=quick)
settings.register_profile("deep", parent=quick, max_examples=1000, derandomize=False)
settings.load_profile("quick")
