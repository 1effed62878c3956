"""The labels and relations that a user chooses to read, with `--only` and `--exclude`."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace

from hinrec.errors import NotFoundError, RequestError, suggestion
from hinrec.graph.network import Network
from hinrec.graph.schema import LINK, Relation


@dataclass(frozen=True)
class Subset:
    """Each name is a label, a relationship type, `User-Movie` or `User-[RATED]->Movie`.

    Where `only` names relations, just those are kept, with their ends and any labels that it names.
    Where it names labels alone, they keep every relation between them. `exclude` applies last.
    """

    only: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()

    def check(self, labels: Collection[str], relations: Collection[Relation]) -> None:
        """Refuse a name that matches nothing, and a choice that leaves nothing."""
        for name in (*self.only, *self.exclude):
            if not any(_matches([name], labels, relations)):
                known = sorted({*labels, *(relation.type for relation in relations)})
                raise NotFoundError(
                    f"The graph has no label or relation {name!r}.{suggestion(name, known)} "
                    f"It has: {', '.join(known)}."
                )
        if labels and not self.select(labels, relations)[0]:
            raise RequestError("--only and --exclude leave no label to read.")

    def select(
        self, labels: Collection[str], relations: Collection[Relation]
    ) -> tuple[list[str], list[Relation]]:
        """Those that are kept, in the order given. Links between accounts follow their label."""
        kept, named = _matches(self.only, labels, relations) if self.only else (set(labels), set())
        kept |= {end for relation in named for end in (relation.source, relation.target)}
        dropped_labels, dropped = _matches(self.exclude, labels, relations)
        kept -= dropped_labels
        return [label for label in labels if label in kept], [
            each
            for each in relations
            if {each.source, each.target} <= kept
            and each not in dropped
            and (each in named or not named or each.type == LINK)
        ]

    def of_network(self, network: Network) -> Network:
        if not (self.only or self.exclude):
            return network
        self.check(network.nodes, network.edges)
        labels, relations = self.select(network.nodes, network.edges)
        edges = {relation: network.edges[relation] for relation in relations}
        for relation, own in edges.items():
            if own.provenance and own.provenance.label not in labels:
                edges[relation] = replace(own, provenance=None)
        return Network({label: network.nodes[label] for label in labels}, edges)


def _matches(
    names: Iterable[str], labels: Collection[str], relations: Collection[Relation]
) -> tuple[set[str], set[Relation]]:
    """The labels and relations with these names. Letter case counts only where it has to."""
    spellings: list[tuple[str, str | Relation]] = [(label, label) for label in labels]
    for each in relations:
        ends = f"{each.source}-{each.target}", f"{each.target}-{each.source}"
        spellings += [(text, each) for text in (each.type, str(each), *ends)]
    found: set[str | Relation] = set()
    for name in names:
        exact = [each for text, each in spellings if text == name]
        found.update(exact or (e for text, e in spellings if text.casefold() == name.casefold()))
    return {e for e in found if isinstance(e, str)}, {e for e in found if isinstance(e, Relation)}
