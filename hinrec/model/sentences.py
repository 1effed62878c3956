"""Embedding texts with a pretrained sentence model, and finding nodes by a sentence."""

import threading
from collections.abc import Iterable, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
lazy from sentence_transformers import SentenceTransformer

from hinrec import compute, progress
from hinrec.errors import RequestError
from hinrec.graph.network import Network, Nodes
from hinrec.memo import memoised
from hinrec.model.content import WORDS, content_of, joined_texts

DEFAULT_MODEL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
"""It puts some 50 languages, Chinese among them, in one space. It is small enough for a CPU, needs
no prefix on its texts, and is under the Apache licence."""
PREFIX = "embedding:"
"""Followed by a model's name, it names the vector that the model made from the texts."""
LONGEST_SENTENCE = 10_000
"""In characters. Sentence models read a few hundred words at most."""

type SentenceModel = bool | str | PathLike[str] | None
"""A name on the Hugging Face Hub, a folder, or True or `default` for `DEFAULT_MODEL`."""

_encoders: dict[str, Any] = {}
_one_at_a_time = threading.Lock()
"""A tokeniser may not be used by two threads at once."""


def with_embeddings(network: Network, labels: Iterable[str], model: SentenceModel) -> Network:
    """The network in which those of the labels that have texts also have them as a vector."""
    if model is None or model is False:
        return network
    if not isinstance(model, bool | str | PathLike) or model == "":
        raise RequestError(f"embed must be True, a model's name or a folder, not {model!r}.")
    name = DEFAULT_MODEL if model in (True, "default") else str(model)
    name = str(Path(name).resolve()) if Path(name).is_dir() else name
    nodes, labels = dict(network.nodes), list(dict.fromkeys(labels))
    texts = {label: own for label in labels if (own := joined_texts(nodes[label])) is not None}
    if not any((own != "").any() for own in texts.values()):
        raise RequestError(f"embed: {_no_text(' or '.join(labels))}")
    for label, own in texts.items():
        vectors = {**nodes[label].vectors, PREFIX + name: embed(name, own)}
        nodes[label] = replace(nodes[label], vectors=vectors)
    return replace(network, nodes=nodes)


def reembedded(old: Nodes, new: Nodes) -> Nodes:
    """The new nodes with the embeddings of `old`. Only texts that `old` lacks go to the model."""
    names = _embeddings(old)
    if not names or (before := joined_texts(old)) is None or (texts := joined_texts(new)) is None:
        return new
    distinct, vectors = before.drop_duplicates(), dict(new.vectors)
    places = pd.Index(distinct).get_indexer(texts)
    known, unknown = places >= 0, (places < 0) & (texts != "").to_numpy()
    for name in names:
        rows = vectors[name] = np.zeros((len(new), old.vectors[name].shape[1]), np.float32)
        rows[known] = old.vectors[name][distinct.index[places[known]]]
        if unknown.any():
            rows[unknown] = embed(name.removeprefix(PREFIX), texts[unknown])
    return replace(new, vectors=vectors)


def similarity_to(nodes: Nodes, sentence: str) -> np.ndarray:
    """The cosine of a sentence with each node's text: by their words, and by any embeddings."""
    if not isinstance(sentence, str) or not 0 < len(sentence.strip()) <= LONGEST_SENTENCE:
        raise RequestError(f"text must be a sentence of 1 to {LONGEST_SENTENCE:,} characters.")
    content = content_of(nodes)
    if content.texts is None:
        raise RequestError(_no_text(nodes.label))
    given = {name: embed(name.removeprefix(PREFIX), [sentence]) for name in _embeddings(nodes)}
    parts = {WORDS: [sentence], **given}
    return content.match({part: content.encode(part, own) for part, own in parts.items()})


def embed(model: str, texts: Sequence[str] | pd.Series) -> np.ndarray:
    """A float32 row for each text, of zeros for an empty one."""
    encoder = memoised(_encoders, model, lambda: _load(model))
    places, distinct = pd.factorize(np.asarray(texts, dtype=object))
    blocks, found = compute.row_blocks(len(distinct), 0, most=512), []
    for block in progress.track(blocks, "Embedding texts") if len(blocks) > 1 else blocks:
        with _one_at_a_time:
            found.append(encoder.encode(list(distinct[block]), show_progress_bar=False))
    return (np.concatenate(found, dtype=np.float32) * (distinct != "")[:, None])[places]


def _load(model: str) -> Any:
    try:
        return SentenceTransformer(model, trust_remote_code=False)
    except ImportError as error:
        raise RequestError(
            "Embedding texts needs sentence-transformers. Install hinrec with its extra `embed`."
        ) from error
    except (OSError, ValueError) as error:
        raise RequestError(f"Cannot load the sentence model {model}: {error}") from error


def _embeddings(nodes: Nodes) -> list[str]:
    return [name for name in nodes.vectors if name.startswith(PREFIX)]


def _no_text(label: str) -> str:
    return f'No {label} has a text. Name one in the manifest, like text = "description".'
