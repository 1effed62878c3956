"""Typed values, from JSON, a sheet or a frame, as the text that a CSV file would hold."""

import json
from datetime import date

import numpy as np
import pandas as pd

from hinrec.crawl.cells import MAX_EXACT, encodable


def text(value: object) -> str | None:
    """A whole number has no point, and a list or dict is JSON."""
    if isinstance(value, str):
        return encodable(value)
    if isinstance(value, list | tuple | set | frozenset | dict | np.ndarray):
        return encodable(json.dumps(_plain(value), ensure_ascii=False))
    if pd.isna(value):
        return None
    if isinstance(value, bool | np.bool_):
        return str(value).lower()
    if isinstance(value, float | np.floating) and value.is_integer():
        return str(int(value)) if abs(float(value)) < MAX_EXACT else f"{value:.15e}"
    return value.isoformat() if isinstance(value, date) else str(value)


def _plain(value: object) -> object:
    if isinstance(value, dict):
        return {text(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple | np.ndarray):
        return [_plain(item) for item in value]
    return sorted(map(str, value)) if isinstance(value, set | frozenset) else text(value)
