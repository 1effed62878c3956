"""What the names of columns and files suggest, and the labels and types made from such names."""

import re
from pathlib import PurePosixPath

from hinrec.crawl.formats.batch import normalise_name
from hinrec.crawl.manifest import Keys

_ROLES = {
    "user": "user uid userid username customer reviewer member person 用户 用户名",
    "item": "item itemid iid",
    "friend": "friend friends 好友",
    "followee": "followee followees follows following trustee 关注",
    "rating": "rating ratings stars star score overall rate grade 评分 星级 打分",
    "weight": "weight count plays playcount clicks quantity numrepeat 次数",
    "time": "time timestamp ts date datetime createdat ratedat unixreviewtime 时间 日期",
    "name": "name title handle nickname 名称 标题 片名",
    "text": "text review reviewtext comment comments description summary content 评论 短评 简介",
}
_ROLE_OF = {word: role for role, names in _ROLES.items() for word in names.split()}
_HELD_OUT = re.compile(
    r"(?i)(^|[\W_\d])(test(ing|set)?|val(id|idation)?|dev|hold_?out|held_?out)([\W_\d]|$)|测试|验证"
)


def role(column: str) -> str | None:
    """What a column of this name usually holds: `user`, `rating`, `time`, `name` and so on."""
    return _ROLE_OF.get(normalise_name(column)) or _ROLE_OF.get("".join(words(column)))


def is_id(column: str) -> bool:
    return bool(
        re.search(r"(?i:(^|[\s_.\-])id)$|[a-z]I[dD]$|(?i:user|item|movie)id$|编号$|^id_", column)
    )


def is_held_out(file: str) -> bool:
    """Whether a file's name says that it holds test or validation rows."""
    return bool(_HELD_OUT.search(PurePosixPath(file).name))


def label(column: str) -> str:
    """`movieId`, `movie_id` and `movies` all give `Movie`."""
    *first, last = words(column)
    if last not in ("movies", "cookies", "series"):
        last = re.sub(r"ies$", "y", last)
    last = re.sub(r"(?<=ss)es$|(?<=\w\w[^sui])(?<!serie)s$", "", last)
    return "".join(word.capitalize() for word in (*first, last))[:100]


def relationship_type(name: str) -> str:
    """`actedIn` gives `ACTED_IN`."""
    return "_".join(words(name)).upper()[:100]


def having(column: str) -> str:
    """The type of the edges to an attribute: `genres` gives `HAS_GENRE`."""
    return f"HAS_{relationship_type(label(column))}"


def stem(file: str) -> str:
    return PurePosixPath(file).name.partition(".")[0]


def end(label: str, column: str) -> Keys:
    return {"label": label, "column": column}


def words(name: str) -> list[str]:
    """The words of a name in lower case, without a word that only says that it is an id."""
    found = re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower()) or ["node"]
    if len(found) > 1 and found[-1] in ("id", "ids"):
        return found[:-1]
    if len(found) > 1 and found[0] == "id":
        return found[1:]
    last = re.sub(r"(?<=user|item)id$|(?<=movie)id$|(?<=.)编号$|(?<=[^ -~])id$", "", found[-1])
    return [*found[:-1], last]
