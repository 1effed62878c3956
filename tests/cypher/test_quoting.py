import pytest

from hinrec.cypher.quoting import literal, quote
from hinrec.errors import RequestError

HOSTILE = ["a`b", "a\\u0060b", "\\\\u0060", "\\`", "end\\", "电 影", "it's\n\\u0027", "$x // }"]


def test_names_and_values_stay_what_they_are(connection):
    entries = ", ".join(f"{quote(text)}: {literal(text)}" for text in HOSTILE)
    assert connection.read(f"RETURN {{{entries}}}")[0][0] == {text: text for text in HOSTILE}


@pytest.mark.parametrize("name", ["", "a\0b"])
def test_names_that_neo4j_cannot_hold_are_refused(name):
    with pytest.raises(RequestError):
        quote(name)
