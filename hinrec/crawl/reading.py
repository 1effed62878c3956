"""Carrying out a manifest: each file is read once, for all the entries that use it."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

import pandas as pd

from hinrec.crawl import formats
from hinrec.crawl.credits import Pairing, find_pairing
from hinrec.crawl.entries import Extractor
from hinrec.crawl.formats.batch import Batch, Fault, no_column, normalise_name
from hinrec.crawl.formats.columnar import Frame
from hinrec.crawl.formats.opening import File
from hinrec.crawl.manifest import EdgeEntry, NodeEntry
from hinrec.crawl.plan import Plan
from hinrec.crawl.rejects import Rejects
from hinrec.crawl.staging import Pile, Stage
from hinrec.errors import CrawlError
from hinrec.graph.schema import Relation
from hinrec.graph.tables import Dataset, EdgeTable, NodeTable
from hinrec.progress import note, task

SUMMARY = ["kind", "name", "count", "repeats", "blank", "rejected"]


@dataclass
class _Job:
    """An entry, and what it has given so far."""

    place: str
    extract: Extractor
    pile: Pile = field(default_factory=Pile)
    pairing: Pairing | None = None
    first_fault: str = ""


class Reading:
    def __init__(self, plan: Plan, stage: Stage, rejects: Rejects) -> None:
        self._plan, self._stage, self._rejects = plan, stage, rejects
        self._jobs = [
            _Job(plan.place(number), Extractor(entry, plan.prefixes))
            for number, entry in enumerate(plan.manifest.entries)
        ]
        self._mentions: dict[str, list[str]] = defaultdict(list)
        self._summary: list[tuple] = []

    def run(self) -> tuple[Dataset, pd.DataFrame]:
        self._read_all()
        labels: dict[str, list[_Job]] = defaultdict(list)
        relations: dict[Relation, list[_Job]] = defaultdict(list)
        for job in self._jobs:
            _review(job)
            self._stage.mend_ids(job.pile)
            if isinstance(entry := job.extract.entry, NodeEntry):
                labels[entry.label].append(job)
            else:
                relations[entry.relation].append(job)
        edges = [self._edges(relation, relations[relation]) for relation in sorted(relations)]
        nodes = [self._nodes(label, labels[label]) for label in sorted({*labels, *self._mentions})]
        dataset = Dataset(self._plan.name, nodes, edges, self._plan.manifest.site)
        return dataset, pd.DataFrame(sorted(self._summary), columns=SUMMARY)

    def _read_all(self) -> None:
        readers: dict[tuple[File | Frame, str], list[_Job]] = defaultdict(list)
        for job in self._jobs:
            with _blaming(job):
                for file in self._plan.files(job.extract.entry.file):
                    readers[file, job.extract.entry.format.model_dump_json()].append(job)
        with task(f"Reading {self._plan.name}", len(readers)) as advance:
            for (file, _), jobs in readers.items():
                self._read(file, jobs)
                advance(1)

    def _read(self, file: File | Frame, jobs: list[_Job]) -> None:
        wanted = [column for job in jobs for column in job.extract.entry.needed]
        seen: dict[str, None] = {}
        for batch in _blamed(jobs[0], formats.read(file, jobs[0].extract.entry.format, wanted)):
            seen |= dict.fromkeys(batch.names)
            faults = {fault[0]: fault for fault in batch.faults}
            for job in jobs:
                with _blaming(job):
                    faults = {fault[0]: fault for fault in self._take(job, batch)} | faults
            self._rejects.add(file.name, sorted(faults.values()))
        known = set(map(normalise_name, seen))
        for job in jobs:
            for column in job.extract.entry.needed:
                if known and normalise_name(column) not in known:
                    with _blaming(job):
                        raise CrawlError(no_column(file.name, column, seen))

    def _take(self, job: _Job, batch: Batch) -> list[Fault]:
        entry = job.extract.entry
        if not job.pile.table and isinstance(entry, EdgeEntry):
            job.pairing = find_pairing(entry, self._plan.manifest.edges, batch)
            if job.pairing:
                job.extract.giver = job.pairing.giver
        tables, faults = job.extract(batch)
        for rows in tables:
            job.pile = self._stage.add(job.pile, rows)
        if not job.first_fault and (faults or batch.faults):
            line, reason, _ = min(faults + batch.faults)
            job.first_fault = f"{batch.file}, line {line}: {reason}"
        return faults

    def _edges(self, relation: Relation, jobs: list[_Job]) -> EdgeTable:
        givers = {label for job in jobs if (label := self._credited(job))}
        if len(givers) > 1:
            raise CrawlError(
                f"The edges of {relation} are given by {' and by '.join(sorted(givers))}. Give "
                f"their entries one label in `by`, or different types. (See {jobs[0].place}.)"
            )
        piles = [job.pile for job in jobs]
        for pile in piles:
            ends = [("source", relation.source), ("target", relation.target)]
            ends += [("giver", label) for label in givers if "giver" in pile.schema.names]
            for column, label in ends:
                self._mentions[label].append(self._stage.mentions(pile, column))
        table = self._stage.edges(relation, piles, next(iter(givers), None))
        self._count("relation", str(relation), table.rows.count, table.rows.count, jobs)
        return table

    def _credited(self, job: _Job) -> str | None:
        """What is the same in all of a node's rows, such as its city, is no one's to take away."""
        entry, giver = job.extract.entry, job.extract.giver
        if job.pairing and isinstance(entry, EdgeEntry):
            written = entry.source.words or entry.target.words
            agree = None if written else self._stage.givers_agree(job.pile, job.pairing.owner)
            if agree or (agree is None and not job.pairing.valued and not written):
                job.pile = self._stage.without_givers(job.pile)
                return None
        return giver.label if giver else None

    def _nodes(self, label: str, jobs: list[_Job]) -> NodeTable:
        piles = [job.pile for job in jobs]
        table = self._stage.nodes(label, piles, self._mentions[label])
        self._count("label", label, table.rows.count, self._stage.distinct(piles), jobs)
        return table

    def _count(self, kind: str, name: str, count: int, distinct: int, jobs: list[_Job]) -> None:
        tallies = [job.extract.tally for job in jobs]
        repeats = sum(tally.given for tally in tallies) - distinct
        blank, rejected = sum(t.blank for t in tallies), sum(t.rejected for t in tallies)
        self._summary.append((kind, name, count, repeats, blank, rejected))


def _review(job: _Job) -> None:
    """If most rows are rejected, it is the manifest that is wrong about the file."""
    tally = job.extract.tally
    if not tally.read:
        note(f"{job.extract.entry.file} has no rows for {job.place}.")
    if tally.unrated:
        note(f"{tally.first_unrated} is no rating. Rows loaded without one: {tally.unrated:,}.")
    if tally.rejected > tally.read / 2:
        with _blaming(job):
            raise CrawlError(
                f"{job.first_fault}. In all, {tally.rejected:,} of {tally.read:,} rows cannot be "
                "read. Check the columns and the separator."
            )


@contextmanager
def _blaming(job: _Job) -> Iterator[None]:
    """Add to an error where in the manifest it can be mended."""
    try:
        yield
    except CrawlError as error:
        raise CrawlError(f"{error} (See {job.place}.)") from None


def _blamed(job: _Job, batches: Iterator[Batch]) -> Iterator[Batch]:
    with _blaming(job):
        yield from batches
