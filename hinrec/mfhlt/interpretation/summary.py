"""What a fit chose, as a table for people."""

import pandas as pd

from hinrec.mfhlt.interpretation.naming import neighbourhood_title
from hinrec.mfhlt.interpretation.tables import features
from hinrec.mfhlt.model.factorisation import Factorisation


def table(model: Factorisation) -> pd.DataFrame:
    rows = {key: f"{v:.5g}" if isinstance(v, float) else str(v) for key, v in model.notes.items()}
    rows["factors"] = str(model.factors)
    for site in model.sites:
        name = site.path.name(model.network.schema)
        rows[f"site {name}"] = f"{site.low:g} to {site.high:g}, γ {site.gamma:.3g}"
    for row in features(model).itertuples():
        rows[f"feature {row.feature}"] = (
            f"{row.kind}, {row.topics} topics, strength {row.strength:.3f}"
        )
    for each in model.neighbourhoods:
        rows[neighbourhood_title(model, each)] = f"weight {each.weight:.2f}"
    for timed in model.time_neighbourhoods:
        name = f"{model.sides[timed.side].label} residuals within {timed.days:g} days"
        rows[name] = f"weight {timed.weight:.2f}"
    if choice := model.choice:
        rows["choice model"] = f"weight {choice.weight:.2f}, {choice.walk_share:.0%} RP3beta"
    return pd.DataFrame(rows.items(), columns=["setting", "value"])
