"""Reading the files of a manifest. Each file is read once, for all the entries that use it."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace

import pandas as pd

from hinrec.crawl import formats
from hinrec.crawl.extraction import Counts, Extractor
from hinrec.crawl.formats.batch import Batch, Fault, no_column, normalise_name
from hinrec.crawl.formats.columnar import Frame
from hinrec.crawl.formats.opening import File
from hinrec.crawl.manifest import EdgeEntry, NodeEntry, TypeColumn
from hinrec.crawl.plan import Plan
from hinrec.crawl.provenance import Authorship, find_authorship
from hinrec.crawl.rejects import Rejects
from hinrec.crawl.staging import Staged, Staging
from hinrec.crawl.vectors import VectorStore
from hinrec.errors import CrawlError
from hinrec.graph.rating_scale import rating_scale
from hinrec.graph.schema import Relation
from hinrec.graph.tables import Dataset, EdgeTable, NodeTable
from hinrec.progress import note, task

SUMMARY = ["kind", "name", "count", "repeats", "blank", "rejected"]


@dataclass
class _Job:
    """A manifest entry, and the rows that it has given so far."""

    location: str
    extractor: Extractor
    counts: Counts
    staged: Staged = field(default_factory=Staged)
    authorship: Authorship | None = None
    first_fault: str = ""

    @property
    def entry(self) -> NodeEntry | EdgeEntry:
        return self.extractor.entry


class CrawlReader:
    def __init__(self, plan: Plan, staging: Staging, rejects: Rejects) -> None:
        self._plan, self._staging, self._rejects = plan, staging, rejects
        self._vectors: dict[str, dict[str, VectorStore]] = defaultdict(
            lambda: defaultdict(lambda: VectorStore(staging.new_file()))
        )
        self._jobs = []
        for number, entry in enumerate(plan.manifest.entries):
            extractor = Extractor(entry, plan, self._vectors)
            self._jobs.append(_Job(plan.location(number), extractor, extractor.counts))
        self._mentions: dict[str, list[str]] = defaultdict(list)
        self._summary: list[tuple] = []

    def run(self) -> tuple[Dataset, pd.DataFrame]:
        """The node and edge tables, and a summary with the columns `SUMMARY`."""
        self._read_all()
        labels: dict[str, list[_Job]] = defaultdict(list)
        relations: dict[Relation, list[_Job]] = defaultdict(list)
        for job in self._jobs:
            with _located(job):
                self._check(job)
                self._staging.strip_point_zero(job.staged)
                if isinstance(job.entry, NodeEntry):
                    labels[job.entry.label].append(job)
                    continue
                for relation, part in self._by_relation(job, job.entry):
                    if not job.entry.repeats:
                        part.staged = self._staging.without_repeats(part.staged)
                    relations[relation].append(part)
        edges = [self._edges(relation, relations[relation]) for relation in sorted(relations)]
        nodes = [self._nodes(label, labels[label]) for label in sorted({*labels, *self._mentions})]
        manifest = self._plan.manifest
        dataset = Dataset(self._plan.name, nodes, edges, manifest.site, named=bool(manifest.name))
        return dataset, pd.DataFrame(sorted(self._summary), columns=SUMMARY)

    def _read_all(self) -> None:
        readers: dict[tuple[File | Frame, str], list[_Job]] = defaultdict(list)
        for job in self._jobs:
            with _located(job):
                for file in self._plan.files(job.entry.file):
                    readers[file, job.entry.format.model_dump_json()].append(job)
        with task(f"Reading {self._plan.name}", len(readers)) as advance:
            for (file, _), jobs in readers.items():
                self._read(file, jobs)
                advance(1)

    def _read(self, file: File | Frame, jobs: list[_Job]) -> None:
        seen: dict[str, None] = {}
        for batch in self._batches(file, jobs):
            seen |= dict.fromkeys(batch.names)
            faults = {fault[0]: fault for fault in batch.faults}
            for job in jobs:
                with _located(job):
                    faults = {fault[0]: fault for fault in self._stage(job, batch)} | faults
            self._rejects.add(file.name, sorted(faults.values()))
        known = set(map(normalise_name, seen))
        for job in jobs:
            for column in job.entry.needed:
                if known and normalise_name(column) not in known:
                    with _located(job):
                        raise CrawlError(no_column(file.name, column, seen))

    def _batches(self, file: File | Frame, jobs: list[_Job]) -> Iterator[Batch]:
        wanted = [column for job in jobs for column in job.entry.needed]
        with _located(jobs[0]):
            yield from formats.read(file, self._plan.format(jobs[0].entry), wanted)

    def _stage(self, job: _Job, batch: Batch) -> list[Fault]:
        if not job.staged.table and isinstance(job.entry, EdgeEntry):
            job.authorship = find_authorship(job.entry, self._plan.manifest.edges, batch)
            if job.authorship:
                job.extractor.author = job.authorship.author
        tables, faults = job.extractor(batch)
        for rows in tables:
            job.staged = self._staging.add(job.staged, rows)
        if not job.first_fault and (faults or batch.faults):
            line, reason, _ = min(faults + batch.faults)
            job.first_fault = f"{batch.file}, line {line}: {reason}"
        return faults

    def _check(self, job: _Job) -> None:
        """Stop if an entry does not fit its file, or if a rating is far off the scale."""
        counts, entry = job.counts, job.entry
        if not counts.selected + counts.malformed:
            note(f"{entry.file} has no rows for {job.location}.")
        if counts.unrated:
            note(
                f"{counts.first_unrated} is no rating. Rows loaded without one: {counts.unrated:,}."
            )
        if counts.first_unmapped:
            note(f"{counts.first_unmapped}. Rows with such ids are counted as blank.")
        total = counts.rows if entry.where else counts.selected + counts.malformed
        if counts.rejected > counts.selected / 2 or counts.malformed + counts.rejected > total / 2:
            raise CrawlError(
                f"{job.first_fault}. In all, {counts.rejected + counts.malformed:,} of "
                f"{counts.selected + counts.malformed:,} rows cannot be read. "
                "Check the columns and the separator."
            )
        job.extractor.check_matrices()
        if isinstance(entry, EdgeEntry) and entry.rating and not entry.scale:
            ratings, sizes = self._staging.value_counts(job.staged, "rating")
            low, high = rating_scale(ratings, sizes)
            if len(ratings) and (low, high) != (ratings[0], ratings[-1]):
                far = ratings[-1] if ratings[-1] > high else ratings[0]
                place = dict(counts.extreme_ratings).get(far, f"{entry.file}: the rating {far:g}")
                raise CrawlError(
                    f"{place} is far off the scale of the other ratings. Correct it, or state the "
                    f"scale in the manifest: scale = [{low:g}, {high:g}] rejects rows outside it."
                )

    def _by_relation(self, job: _Job, entry: EdgeEntry) -> Iterator[tuple[Relation, _Job]]:
        """Split the rows by type, if a column gives it. The first part has the job's faults."""
        if not isinstance(entry.type, TypeColumn):
            yield entry.relation, job
            return
        types, sizes = self._staging.value_counts(job.staged, "type")
        formats.check_types(entry.file, entry.type.column, len(types))
        for number, (value, size) in enumerate(zip(types, sizes.tolist(), strict=True)):
            counts = Counts(yielded=size) if number else replace(job.counts, yielded=size)
            staged = self._staging.subset(job.staged, "type", value)
            relation = replace(entry.relation, type=entry.type.prefix + value)
            yield relation, replace(job, staged=staged, counts=counts)

    def _edges(self, relation: Relation, jobs: list[_Job]) -> EdgeTable:
        authors = {label for job in jobs if (label := self._author_label(job))}
        if len(authors) > 1:
            raise CrawlError(
                f"The edges of {relation} are given by {' and by '.join(sorted(authors))}. Give "
                f"their entries one label in `by`, or different types. (See {jobs[0].location}.)"
            )
        for staged in (tables := [job.staged for job in jobs]):
            ends = [("source", relation.source), ("target", relation.target)]
            ends += [("by", label) for label in authors if "by" in staged.names]
            for column, label in ends:
                self._mentions[label].append(staged.select(column))
        events = not any(isinstance(j.entry, EdgeEntry) and j.entry.has_words for j in jobs)
        table = self._staging.edges(relation, tables, next(iter(authors), None), events)
        self._count("relation", str(relation), table.rows.count, table.rows.count, jobs)
        return table

    def _author_label(self, job: _Job) -> str | None:
        """A value that is the same in all of a node's rows, such as its city, has no author."""
        found, author = job.authorship, job.extractor.author
        if found and isinstance(job.entry, EdgeEntry) and not job.entry.has_words:
            agree = self._staging.authors_agree(job.staged, found.subject)
            if agree or (agree is None and not found.has_values):
                names = ["unused" if name == "by" else name for name in job.staged.names]
                job.staged = replace(job.staged, names=names)
                return None
        return author.label if author else None

    def _nodes(self, label: str, jobs: list[_Job]) -> NodeTable:
        tables = [job.staged for job in jobs]
        rows = self._staging.nodes(tables, self._mentions[label])
        for name, store in self._vectors[label].items():
            rows = store.resolve(rows, name)
        self._count("label", label, rows.count, self._staging.distinct_ids(tables), jobs)
        texts = {name for e in self._plan.manifest.nodes if e.label == label for name in e.text}
        return NodeTable(label, rows, tuple(sorted(texts)))

    def _count(self, kind: str, name: str, count: int, distinct: int, jobs: list[_Job]) -> None:
        counts = [job.counts for job in jobs]
        repeats = sum(each.yielded for each in counts) - distinct
        rejected = sum(each.rejected + each.malformed for each in counts)
        self._summary.append((kind, name, count, repeats, sum(c.blank for c in counts), rejected))


@contextmanager
def _located(job: _Job) -> Iterator[None]:
    """Add to an error the place in the manifest where it can be corrected."""
    try:
        yield
    except CrawlError as error:
        raise CrawlError(f"{error} (See {job.location}.)") from None
