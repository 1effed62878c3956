"""`FitReport`: how a fit did on pairs that it held out, and what it chose."""

from collections.abc import Mapping
from dataclasses import dataclass

from hinrec.model.file import stored


@stored("report")
@dataclass(frozen=True)
class FitReport:
    metric: str
    """Such as `NDCG@10` or `RMSE`."""
    score: float
    baseline: str
    """What it is compared with: popularity for lists, the mean for ratings."""
    baseline_score: float
    tested: int
    """The number of held-out lists, or of held-out ratings."""
    choices: Mapping[str, str] = frozendict()
    """What the fit decided from the data, such as its split."""
    relation_weights: Mapping[str, float] = frozendict()
    """Each relation's share of the blend."""

    def __str__(self) -> str:
        lines = [f"{name}: {value}" for name, value in self.choices.items()]
        if self.tested:
            lines.append(
                f"held-out {self.metric}: {self.score:.4f}, against {self.baseline_score:.4f} for "
                f"{self.baseline} (n = {self.tested:,})"
            )
        return "\n".join(lines)
