"""Published results, to stand beside a run's."""

from collections.abc import Mapping

from misstep.support.tables import Table, shown

_NEAREST = 3


def nearest(published: Mapping[str, float], ours: float, verifier: str) -> dict[str, float]:
    """The closest results, and the verifier's own if it has one."""
    names = sorted(published, key=lambda name: abs(published[name] - ours))[:_NEAREST]
    names += [name for name in published if name.lower() in verifier.lower()]
    return {name: published[name] for name in names}


def ranking(published: Mapping[str, float], ours: float, metric: str, source: str) -> Table:
    figures = {**published, "this run": ours}
    names = sorted(figures, key=lambda name: -figures[name])
    title = f"Nearest published results ({source})" if source else "Nearest published results"
    rows = [[name, shown(figures[name])] for name in names]
    return Table(title, ["verifier", metric], rows, emphasised=names.index("this run"))
