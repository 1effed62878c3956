"""Finding the accounts that one person has on several sites (MFHLT, section 6.1).

A wrong link mixes two people's tastes, and a missed one only loses a little data. So no rule
here proposes a link that is in doubt.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator
from itertools import combinations
from math import log2
from typing import NamedTuple
from unicodedata import normalize

import pandas as pd
from scipy.cluster.hierarchy import DisjointSet

from hinrec.errors import RequestError
from hinrec.graph.network import Nodes, id_text
from hinrec.memo import cached_property

LEAST_BITS = 24
"""About what `pennystar88` scores, the paper's example of a name that is rare enough."""

_RUN = re.compile(r"\d+|[^\W\d_]+")
_ADDRESS = re.compile(r"[\w.\-@%]+(?:[:/]+[\w.\-@%]+)+")


class Link(NamedTuple):
    source: str
    target: str
    evidence: str
    """`known`, `declared` or `name`."""
    detail: str


class Accounts:
    """The nodes of one label, each on the site that its id starts with, or on the unnamed one."""

    def __init__(self, nodes: Nodes, sites: Collection[str]) -> None:
        self.nodes = nodes
        self.sites = {site.casefold(): site for site in sites}
        self.site_of = {id: self._split(id)[0] for id in nodes.id_array}

    def known(self, table: pd.DataFrame) -> tuple[list[Link], list[str]]:
        """The links of a table with a row per person, and the ids in it that the graph lacks.

        A column named after a site holds that site's own ids; `source` and `target` hold full ones.
        """
        columns = self._account_columns(table)
        links, unknown = [], []
        table = table.loc[:, ~table.columns.duplicated()]
        for row in table[list(columns)].itertuples(index=False):
            cells = zip(columns.values(), row, strict=True)
            given = [(site, id_text(cell)) for site, cell in cells if pd.notna(cell) and cell != ""]
            ids = [_qualified(site, cell) for site, cell in given]
            unknown += [id for id in ids if id not in self.site_of]
            found = [id for id in dict.fromkeys(ids) if id in self.site_of]
            links += [Link(found[0], other, "known", "a table of links") for other in found[1:]]
        return links, unknown

    def declared(self) -> Iterator[Link]:
        """Profiles that point to an account elsewhere, by its address or in a field for its site.

        An account that two profiles of one site point to is a celebrity, not their owner.
        """
        claims = defaultdict(list)
        for key, column in self.nodes.properties.select_dtypes(exclude="number").items():
            for position, text in column.dropna().items():
                id = self.nodes.id_array[position]
                for other in self._mentioned(str(key), text, self.site_of[id]):
                    link = Link(id, other, "declared", f"{key}: {text[:200]}")
                    claims[self.site_of[id], other].append(link)
        sole = [links[0] for links in claims.values() if len({each.source for each in links}) == 1]
        made = Counter((link.source, self.site_of[link.target]) for link in sole)
        return (link for link in sole if made[link.source, self.site_of[link.target]] == 1)

    def by_rare_name(self) -> Iterator[Link]:
        """Accounts that share a name too rare to be shared by chance, which no site has twice."""
        runs = Counter(run for name in self._by_name for run in set(_RUN.findall(name)))
        least = max(LEAST_BITS, log2(len(self.nodes) + 1) + 7)
        for name, ids in self._by_name.items():
            if len(ids) < 2 or len({self.site_of[id] for id in ids}) < len(ids):
                continue
            if (bits := _rarity(name, runs, len(self._by_name))) >= least:
                detail = f"{name} ({bits:.0f} bits)"
                yield from (Link(a, b, "name", detail) for a, b in combinations(ids, 2))

    def consistent(
        self, found: Iterable[Link], stored: Iterable[Link], undone: Iterable[Link]
    ) -> list[Link]:
        """The links among `found` that join accounts not yet connected.

        One that is not `known` must also leave each person with one account per site, and must not
        bring together accounts whose link was undone.
        """
        people = DisjointSet(self.site_of)
        for link in stored:
            people.merge(link.source, link.target)
        apart = {frozenset(link[:2]) for link in undone}
        accepted = []
        for link in found:
            if people.connected(link.source, link.target):
                continue
            ids = people.subset(link.source) | people.subset(link.target)
            clash = len({self.site_of[id] for id in ids}) < len(ids)
            clash |= any(frozenset(pair) in apart for pair in combinations(ids, 2))
            if link.evidence == "known" or not clash:
                people.merge(link.source, link.target)
                accepted.append(link)
        return accepted

    def _split(self, id: str) -> tuple[str, str]:
        site, colon, own = id.partition(":")
        return (site, own) if colon and site in self.sites.values() else ("", id)

    @cached_property
    def _by_name(self) -> dict[str, list[str]]:
        """Accounts by user name or, if they have none, by their site's own id."""
        groups = defaultdict(list)
        for id, name in zip(self.nodes.id_array, self.nodes.names, strict=True):
            groups[_folded(self._split(id)[1] if name == id else name)].append(id)
        return dict(groups)

    def _account_columns(self, table: pd.DataFrame) -> dict[str, str]:
        """The site of each column that holds ids."""
        sites = {"source": "", "target": "", **self.sites}
        columns = {key: sites[name] for key in table if (name := str(key).casefold()) in sites}
        if len(columns) < 2:
            raise RequestError(
                f"A table of links needs two of the columns {', '.join(sites)}. "
                f"This one has {', '.join(map(str, table))}."
            )
        return columns

    def _mentioned(self, key: str, text: str, home: str) -> Iterator[str]:
        """The accounts on other sites that a profile's field names."""
        mentions = [(key, text.strip().rstrip("/").rpartition("/")[2])]
        for address in _ADDRESS.findall(text):
            *parts, handle = re.split("[:/]+", address.rstrip("."))
            mentions.append((" ".join(parts), handle))
        for place, handle in mentions:
            words = set(re.split(r"[\s._]+", place.casefold()))
            for site in {self.sites[word] for word in words & set(self.sites)} - {home}:
                yield from self._on_site(site, handle.removeprefix("@"))

    def _on_site(self, site: str, handle: str) -> list[str]:
        if (id := _qualified(site, handle)) in self.site_of:
            return [id]
        named = [id for id in self._by_name.get(_folded(handle), []) if self.site_of[id] == site]
        return named if len(named) == 1 else []


def _qualified(site: str, id: str) -> str:
    return f"{site}:{id}" if site and not id.startswith(f"{site}:") else id


def _folded(name: str) -> str:
    return normalize("NFKC", name).casefold().strip()


def _rarity(name: str, runs: Counter[str], names: int) -> float:
    """A low estimate, in bits, of how unlikely someone else is to choose `name` (Liu et al., 2013).

    Each run of letters may be a common word, and each run of digits a year or a counter. A run that
    other names have too is worth no more than its frequency says. A name with a blank is taken for
    a real name, which many people share.
    """
    if re.search(r"\s", name):
        return 0
    bits = 0.0
    for run in _RUN.findall(name):
        if run.isdigit():
            bits += 6 if re.fullmatch(r"(19|20)\d\d", run) else min(3 * len(run), 12)
            continue
        ideographs = sum("\u3400" <= letter <= "\u9fff" for letter in run)
        letters = len(run) - ideographs
        guess = 6 * ideographs + 2 * min(letters, 9) + 0.75 * max(letters - 9, 0)
        bits += min(guess, log2(names / runs[run])) if runs[run] > 1 else guess
    return bits
