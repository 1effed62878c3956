"""The paper's qualitative studies, on the first run: topics (Table 9) and matches (10 and 11)."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from hinrec.evaluation.experiment import Job
from hinrec.evaluation.mfhlt.runs import Setup, Variant
from hinrec.evaluation.protocol import Holdout
from hinrec.evaluation.report.tables import Section
from hinrec.mfhlt import Mfhlt, ratings_of

EXAMPLES = 3
"""How many words of a feature, features of users, or users are shown."""
GROUPS = 2
"""For each feature of users."""
LISTED = 5
"""How many words of a topic, or items of a user, are shown."""


def topics(setup: Setup) -> Iterator[Section]:
    variants = {"joint": setup.base, "independent": replace(setup.base, joint=False)}
    cases = [({"topics": name}, variant) for name, variant in variants.items()]
    joint, independent = setup.errors(cases, "Joint and independent topics")["RMSE"]
    job = Job(_topics, setup.engine.folds[0], (setup.name_users, *variants.values()))
    yield Section(
        "topics",
        "Joint against independent topics",
        f"The paper's Table 9. For a few common words, the topic that each belongs to when the "
        f"ratings help to shape the topics ({setup.base.name}), and when topics are found first, "
        "from the words alone (as in FMF).",
        setup.engine.experiment.run([job], "Listing topics")[job],
        finding=f"RMSE is {joint:.4f} with joint topics, {independent:.4f} with independent ones.",
    )


def preferences(setup: Setup) -> Iterator[Section]:
    variants = setup.base, replace(setup.base, method="FMF")
    job = Job(_matches, setup.engine.folds[0], (*variants, setup.name_users))
    groups, individuals = setup.engine.experiment.run([job], "Interpreting")[job]
    yield Section(
        "groups",
        "What groups of users prefer",
        "The paper's Table 10. For the commonest topics of the users' strongest features: the "
        "topic of each item feature that matches best, and how strongly, in rating points.",
        groups,
        finding="Nothing to match: it takes features of users and of items."
        if groups.empty
        else "",
        by=("group",),
    )
    yield Section(
        "individuals",
        "What single users prefer",
        "The paper's Table 11, for users drawn at random from the more active half: their highest "
        "training ratings, the topics that they match, and what each model recommends.",
        individuals,
    )


def _topics(holdout: Holdout, name_users: bool, *variants: Variant) -> pd.DataFrame:
    models = [_fitted(holdout, variant, name_users) for variant in variants]
    rows = []
    for feature in models[0].features().query("kind == 'words'")["feature"]:
        both = [model.topics(feature, n=100) for model in models]
        for word in both[1].query("rank == 1")["word"].unique()[:EXAMPLES]:
            rows.append((feature, word, *(_topic_of(word, each) for each in both)))
    return pd.DataFrame(rows, columns=["feature", "word", "joint", "independent"])


def _topic_of(word: str, topics: pd.DataFrame) -> str:
    """The likeliest words of the topic with the highest p(topic | word)."""
    own = topics[topics["word"] == word]
    likeliest = own["topic"][(own["share"] * own["probability"]).nlargest(1).index]
    words = topics[topics["topic"].isin(likeliest)].head(LISTED)
    return ", ".join(words["word"][words["probability"] >= words["probability"].max() / 20])


def _matches(
    holdout: Holdout, ours: Variant, rival: Variant, name_users: bool
) -> tuple[pd.DataFrame, pd.DataFrame]:
    models = {variant.name: _fitted(holdout, variant, name_users) for variant in (ours, rival)}
    model = models[ours.name]
    columns = ["group", "item feature", "best match", "strength"]
    groups = pd.DataFrame(_groups(model), columns=columns)
    return groups, _individuals(model, models, holdout.seed)


def _groups(model: Mfhlt) -> Iterator[tuple[str, str, str, float]]:
    features = model.features().sort_values("strength", ascending=False, kind="stable")
    of_users = features["label"] == model.fitted.sides[0].label
    for feature in features["feature"][of_users][:EXAMPLES]:
        common = model.topics(feature, n=1)["topic"][:GROUPS]
        for other in features["feature"][~of_users]:
            best = model.matches(feature, other, most=30).drop_duplicates("topic")
            for row in best[best["topic"].isin(common)].itertuples():
                yield f"{feature}: {row.words}", other, row.other_words, row.strength


def _individuals(model: Mfhlt, models: dict[str, Mfhlt], seed: int) -> pd.DataFrame:
    ratings = ratings_of(model.network, model.target)
    counts = np.diff(ratings.indptr)
    active = np.flatnonzero(counts >= np.median(counts[counts > 0]))
    rows = []
    for user in np.random.default_rng(seed).permutation(active)[:EXAMPLES]:
        own, id = ratings[[user]], model.sources.ids[user]
        liked = pd.Series(own.data, model.targets.names[own.indices]).nlargest(LISTED)
        tastes = model.tastes(id, n=EXAMPLES)
        rows.append(
            {
                "user": model.sources.names[user],
                "rated": "\n".join(f"{name} ({rating:g})" for name, rating in liked.items()),
                "matches": "\n".join(f"{row.feature}: {row.words}" for row in tastes.itertuples()),
                **{
                    f"{name} recommends": "\n".join(each.recommend(id, LISTED)["target_name"])
                    for name, each in models.items()
                },
            }
        )
    return pd.DataFrame(rows)


def _fitted(holdout: Holdout, variant: Variant, name_users: bool) -> Mfhlt:
    """Users' names give way to numbers before the fit, so that no topic of friends shows one."""
    network = holdout.split.train
    if not name_users:
        users = network.nodes[holdout.target.start]
        numbers = np.random.default_rng(holdout.seed).permutation(len(users)) + 1
        names = pd.array([f"{users.label} {number}" for number in numbers], dtype="str")
        renamed = replace(users, properties=users.properties.assign(name=names))
        network = replace(network, nodes={**network.nodes, users.label: renamed})
    return variant.fit(holdout.trained_on(network))
