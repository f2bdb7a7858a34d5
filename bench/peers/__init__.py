"""Times other libraries on the reference workloads: `python -m peers --help`."""

_ON_DATA = ("peaks", "huber", "field", "logistic")
_ON_GPU = ("rastrigin-large", "rastrigin-small")

WORKLOADS: dict[str, tuple[str, ...]] = {
    "evosax": _ON_GPU,
    "evox": _ON_GPU,
    "jax": _ON_DATA,
    "torch": (*_ON_DATA, "hotspot", "load", "read"),
    "pyswarms": ("rastrigin-cpu",),
    "pagmo": ("rastrigin-cpu",),
    "reference": (*_ON_DATA, "hotspot", *_ON_GPU, "rastrigin-cpu"),
}
"""The workloads that each peer runs."""

PAIRS = tuple((peer, workload) for peer, names in WORKLOADS.items() for workload in names)
