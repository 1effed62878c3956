"""`evaluate`: the accuracy of a model, or of another tool's output, on a test set."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from zipfile import is_zipfile

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from hinrec import progress
from hinrec.api import pairs
from hinrec.api.models import load_model
from hinrec.api.pairs import Pairs
from hinrec.errors import RequestError
from hinrec.evaluation import measures
from hinrec.evaluation.config import Evaluation
from hinrec.evaluation.protocol import positions
from hinrec.mfhlt import Mfhlt
from hinrec.model.base import Model

METRICS = ("precision", "recall", "ndcg", "hit_rate", "mrr", "map")
_TABLES_IN_A_ZIP = (".xlsx", ".zip")


def evaluate(
    model: Model | str | PathLike[str] | Pairs,
    test: Pairs,
    cutoffs: int | Iterable[int] = 10,
    *,
    min_rating: float | None = None,
    train: Pairs | None = None,
    per_user: bool = False,
) -> pd.DataFrame:
    """Score a model on held-out pairs, as a frame of `metric`, `cutoff` and `value`.

    model: a model or its file; or a file or frame of another tool's output, with source, target,
        and `rank` or `score` for lists, or `prediction` for ratings.
    test: a file or frame of source, target and perhaps rating.
    cutoffs: the list lengths to measure at.
    min_rating: only pairs rated at least this are relevant. `ndcg_all` then counts every pair.
    train: the other tool's training pairs, for coverage, novelty, diversity and popularity bias.
    per_user: give each source's accuracy, in place of the means.
    """
    config = Evaluation.of({"cutoffs": cutoffs, "min_rating": min_rating})
    if isinstance(model, str | PathLike) and _is_model_file(Path(model)):
        model = load_model(model)
    if isinstance(model, Model):
        if train is not None:
            raise RequestError("A model knows its training pairs. Leave out `train`.")
        answers = _of_model(model, test, max(config.cutoffs))
    else:
        answers = _of_table(model, test, train, max(config.cutoffs))
    rows = _per_user(answers, config) if per_user else pd.DataFrame(_means(answers, config))
    return rows.astype({"cutoff": "Int64"})


@dataclass(frozen=True, eq=False)
class _Answers:
    pairs: pd.DataFrame
    """The test pairs by position, with `rank`, `prediction` or both."""
    ids: pd.Series
    """The id of each tested source, by position."""
    lists: np.ndarray | None
    history: csr_array | None


def _is_model_file(path: Path) -> bool:
    return path.suffix == ".model" or (path.suffix not in _TABLES_IN_A_ZIP and is_zipfile(path))


def _of_model(model: Model, test: Pairs, n: int) -> _Answers:
    table = pairs.read(test, "test", (model.sources, model.targets), optional=["rating"])
    held = table.assign(
        source=positions(model.sources, table["source"]),
        target=positions(model.targets, table["target"]),
    )
    ids = table["source"].groupby(held["source"]).first()
    if isinstance(model, Mfhlt) and "rating" in table:
        held["prediction"] = model.predict(table[["source", "target"]])["prediction"].to_numpy()
    held = held.groupby(["source", "target"], as_index=False).last()
    _check_overlap(held, model.history)
    sources = ids.index[ids.index < len(model.sources)].to_numpy()
    lists = model.rank(sources, n)[0]
    held["rank"] = measures.ranks(held, sources, lists)
    return _Answers(held, ids, lists, model.history)


def _check_overlap(held: pd.DataFrame, history: csr_array) -> None:
    known = held[(held["source"] < history.shape[0]) & (held["target"] < history.shape[1])]
    if known.empty:
        raise RequestError(
            "The model knows no pair of ids in `test`. Check the order of the columns, and that "
            "ids are written as in the training data."
        )
    seen = int(
        history[known["source"].to_numpy(copy=True), known["target"].to_numpy(copy=True)].sum()
    )
    if seen > len(held) / 2:
        raise RequestError(
            f"The model was fitted on {seen:,} of the {len(held):,} pairs in `test`. Fit it "
            "without them, or use `hinrec compare --test`, which holds them out."
        )
    if seen:
        progress.note(f"{seen:,} of the {len(held):,} test pairs also occur in the training data.")
    if unknown := len(held) - len(known):
        progress.note(f"{unknown:,} test pairs have an id that the model lacks. They still count.")


def _of_table(output: Pairs, test: Pairs, train: Pairs | None, n: int) -> _Answers:
    tables = [
        pairs.read(output, "model", optional=["rank", "score", "prediction"]),
        pairs.read(test, "test", optional=["rating"]),
        *([] if train is None else [pairs.read(train, "train")]),
    ]
    ids = {}
    for end in "source", "target":  # the training ids are numbered first
        ids[end] = pd.Index(pd.concat([each[end] for each in tables[::-1]]).unique())
        for each in tables:
            each[end] = ids[end].get_indexer(each[end])
    given, held, *trained = tables
    held = held.groupby(["source", "target"], as_index=False).last()
    if not given["source"].isin(held["source"]).any():
        raise RequestError(
            "`model` and `test` have no source in common. Check the order of the columns, and "
            "that ids are written alike."
        )
    if "prediction" in given and "rank" not in given:
        return _Answers(_with_predictions(held, given), pd.Series(ids["source"]), None, None)
    sources = np.unique(held["source"])
    lists = _lists(given, sources, n)
    held["rank"] = measures.ranks(held, sources, lists)
    history = None
    for each in trained:
        ends = each.drop_duplicates().to_numpy().T
        history = csr_array((np.ones(ends.shape[1]), tuple(ends)))
    return _Answers(held, pd.Series(ids["source"]), lists, history)


def _with_predictions(held: pd.DataFrame, given: pd.DataFrame) -> pd.DataFrame:
    if "rating" not in held:
        raise RequestError("To score predictions, `test` needs a column `rating`.")
    last = given.groupby(["source", "target"], as_index=False)["prediction"].last()
    held = held.merge(last, how="left")
    if missing := (held["prediction"].isna() & held["rating"].notna()).sum():
        raise RequestError(f"`model` has no prediction for {missing:,} rated pairs of `test`.")
    return held


def _lists(given: pd.DataFrame, sources: np.ndarray, n: int) -> np.ndarray:
    """A row of targets per source: by rising `rank`, else falling `score`, else as written."""
    order = next((name for name in ("rank", "score") if name in given), None)
    if order:
        given = given.sort_values(order, ascending=order == "rank", kind="stable")
    if repeated := given.duplicated(["source", "target"]).sum():
        raise RequestError(f"{repeated:,} entries of `model` repeat a target within a list.")
    given = given.assign(place=given.groupby("source").cumcount())
    given = given[(given["place"] < n) & given["source"].isin(sources)]
    lists = np.full((len(sources), n), -1)
    lists[np.searchsorted(sources, given["source"]), given["place"]] = given["target"]
    return lists


def _accuracy(held: pd.DataFrame, config: Evaluation) -> pd.DataFrame:
    """A row per source and a column per (metric, cutoff). Blank for sources with no liked pair."""
    wanted = [(name, k) for name in METRICS for k in config.cutoffs]
    if config.min_rating is None:
        return measures.list_accuracy(held, wanted)
    liked = measures.list_accuracy(measures.liked(held, config.min_rating), wanted)
    every = measures.list_accuracy(held, [("ndcg", k) for k in config.cutoffs])
    return pd.concat([liked, every.rename(columns={"ndcg": "ndcg_all"})], axis=1)


def _rated(held: pd.DataFrame) -> pd.DataFrame:
    return held.dropna(subset="rating") if "prediction" in held else held[:0]


def _means(answers: _Answers, config: Evaluation) -> Iterator[dict[str, object]]:
    values: dict[tuple[str, int | None], float] = {}
    if len(rated := _rated(answers.pairs)):
        values |= {(name, None): value for name, value in measures.rating_errors(rated).items()}
    if answers.lists is not None:
        values |= _accuracy(answers.pairs, config).mean().to_dict()
        if answers.history is None:
            progress.note("For coverage, novelty, diversity and popularity bias, give `train`.")
        else:
            measure = measures.BeyondAccuracy(answers.history)
            each = {k: measure(answers.lists[:, :k]) for k in config.cutoffs}
            values |= {(name, k): each[k][name] for name in each[config.cutoffs[0]] for k in each}
    return ({"metric": name, "cutoff": k, "value": value} for (name, k), value in values.items())


def _per_user(answers: _Answers, config: Evaluation) -> pd.DataFrame:
    columns: dict[tuple[str, int | None], pd.Series] = {}
    if len(rated := _rated(answers.pairs)):
        errors = (rated["prediction"] - rated["rating"]).abs()
        columns["rmse", None] = (errors**2).groupby(rated["source"]).mean() ** 0.5
        columns["mae", None] = errors.groupby(rated["source"]).mean()
    if answers.lists is not None:
        columns |= dict(_accuracy(answers.pairs, config).items())
    rows = pd.concat(
        pd.DataFrame({"metric": name, "cutoff": k, "value": column.dropna()})
        for (name, k), column in columns.items()
    ).sort_index(kind="stable")
    rows.insert(0, "source", answers.ids[rows.index].array)
    return rows.reset_index(drop=True)
