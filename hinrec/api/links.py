"""Linking accounts across sites in Neo4j, reviewing the links, and undoing them."""

from collections import Counter
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd

from hinrec import progress
from hinrec.api.frames import to_pandas
from hinrec.api.graph import Graph, connect
from hinrec.arguments import require
from hinrec.crawl import read_table
from hinrec.crawl.linking import Accounts, Link
from hinrec.cypher import links as cypher
from hinrec.errors import NotFoundError, RequestError
from hinrec.graph.store import ledger
from hinrec.model.filters import listed


def link(
    graph: Any,
    known: pd.DataFrame | str | PathLike[str] | None = None,
    *,
    label: str = "User",
    declared: bool | None = None,
    names: bool | None = None,
    dry_run: bool = False,
) -> pd.DataFrame:
    """Link the accounts that are one person's. Returns each new link, and whether it was `stored`.

    The links of the table `known` are stored. Guesses come from profiles that point to another site
    (`declared`) and from rare user names (`names`): True stores them, False skips them, and by
    default they are only shown. With no table, declared links are stored by default.
    """
    table = _table(known)
    wanted = {"known": True, "declared": declared, "name": names}
    if declared is None and table is None:
        wanted["declared"] = True
    with connect(graph) as opened, ledger.exclusive(opened.connection):
        accounts = _accounts(opened, label)
        label = accounts.nodes.label
        found, unknown = ([], []) if table is None else accounts.known(table)
        if unknown:
            progress.note(f"{len(unknown):,} ids are not in the graph, such as {unknown[0]!r}.")
        found += () if declared is False else accounts.declared()
        found += () if names is False else accounts.by_rare_name()
        found.sort(key=lambda each: not wanted[each.evidence])  # a mere guess displaces no link
        stored = _stored(opened, label)
        new = accounts.consistent(found, stored, _stored(opened, label, undone=True))
        accepted = [each for each in new if wanted[each.evidence]]
        if not dry_run:
            opened.connection.write(cypher.put(label, False), links=[[*each] for each in accepted])
    _report_overlap(accounts, [*stored, *accepted])
    if dry_run:
        progress.note("This was a dry run: no link was stored.")
    elif guesses := len(new) - len(accepted):
        progress.note(
            f"{guesses:,} of these are guesses, and were not stored. Store them with --names or "
            "--declared, or give those that are right as a table."
        )
    links = pd.DataFrame(new, columns=list(Link._fields))
    return links.assign(stored=(links.index < len(accepted)) & (not dry_run))


def links(graph: Any, *, label: str = "User") -> pd.DataFrame:
    """The links that the graph holds, with their evidence."""
    require("label", label, str)
    with connect(graph) as opened:
        stored = _stored(opened, opened.schema().label(label))
    return pd.DataFrame(stored, columns=list(Link._fields))


def unlink(
    graph: Any, accounts: object = (), *, evidence: str | None = None, label: str = "User"
) -> pd.DataFrame:
    """Undo the links of these `accounts`, or all with this `evidence`, and return them.

    Only a table of known links makes an undone link again.
    """
    if not (listed(accounts) or evidence) or evidence not in (None, "known", "declared", "name"):
        raise RequestError("Name accounts to unlink, or evidence: known, declared or name.")
    with connect(graph) as opened, ledger.exclusive(opened.connection):
        nodes = _accounts(opened, label).nodes
        ids = set(nodes.id_array[nodes.locate(listed(accounts))])
        undone = [
            each
            for each in _stored(opened, nodes.label)
            if evidence in (None, each.evidence) and (not ids or ids & {each.source, each.target})
        ]
        if not undone:
            raise NotFoundError("There is no such link. `hinrec links` lists them.")
        opened.connection.write(cypher.put(nodes.label, True), links=[[*each] for each in undone])
    return pd.DataFrame(undone, columns=list(Link._fields))


def _table(known: Any) -> pd.DataFrame | None:
    if isinstance(known, str | PathLike):
        return read_table(Path(known))
    return None if known is None else to_pandas(known, "known")


def _accounts(graph: Graph, label: str) -> Accounts:
    require("label", label, str)
    loaded = ledger.require_finished(graph.connection)
    label = graph.schema().label(label)
    if label not in loaded.labels:
        raise RequestError(f"hinrec links accounts that it loaded, and it loaded no {label}.")
    return Accounts(graph.nodes(label), loaded.sites)


def _stored(graph: Graph, label: str, undone: bool = False) -> list[Link]:
    return [Link(*record) for record in graph.connection.read(cypher.stored(label, undone))]


def _report_overlap(accounts: Accounts, links: list[Link]) -> None:
    linked = Counter(accounts.site_of[id] for id in {id for each in links for id in each[:2]})
    for site, size in sorted(Counter(accounts.site_of.values()).items()):
        where = site or "the unnamed site"
        progress.note(f"{linked[site]:,} of the {size:,} accounts on {where} are linked.")
    if not links:
        progress.note("The sites do not overlap at all, so neither can inform the other.")
