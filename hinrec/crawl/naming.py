"""What a column's name says of it, and the labels and types to make of such names."""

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
    "weight": "weight count plays playcount clicks quantity 次数",
    "time": "time timestamp ts date datetime createdat ratedat unixreviewtime 时间 日期",
    "name": "name title handle nickname 名称 标题 片名",
    "text": "text review reviewtext comment comments description summary content 评论 短评 简介",
}
_ROLE_OF = {word: role for role, words in _ROLES.items() for word in words.split()}


def role(column: str) -> str | None:
    """What such a column usually holds: `user`, `rating`, `time`, `name` and so on."""
    return _ROLE_OF.get(normalise_name(column)) or _ROLE_OF.get(
        normalise_name(" ".join(_words(column)))
    )


def is_login(column: str) -> bool:
    return normalise_name(column) in (
        "username",
        "screenname",
        "displayname",
        "login",
        "用户名",
        "昵称",
    )


def is_id(column: str) -> bool:
    return bool(
        re.search(r"(?i:(^|[\s_.\-])id)$|[a-z]I[dD]$|(?i:user|item|movie)id$|编号$", column)
    )


def label(column: str) -> str:
    """`movieId`, `movie_id` and `movies` all give `Movie`."""
    *first, last = _words(column)
    if last not in ("movies", "cookies"):
        last = re.sub(r"ies$", "y", last) if last != "series" else last
    last = re.sub(r"(?<=ss)es$|(?<=\w\w[^sui])(?<!serie)s$", "", last)
    return "".join(word.capitalize() for word in (*first, last))[:100]


def shout(name: str) -> str:
    return "_".join(_words(name)).upper()[:100]


def having(column: str) -> str:
    """`genres` gives `HAS_GENRE`."""
    return f"HAS_{shout(label(column))}"


def stem(file: str) -> str:
    return PurePosixPath(file).name.partition(".")[0]


def end(label: str, column: str) -> Keys:
    return {"label": label, "column": column}


def edges(file: str, type: str, source: Keys, target: Keys) -> Keys:
    return {"file": file, "type": type, "from": source, "to": target}


def _words(name: str) -> list[str]:
    words = re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower()) or ["node"]
    if len(words) > 1 and words[-1] in ("id", "ids"):
        return words[:-1]
    return [*words[:-1], re.sub(r"(?<=user|item)id$|(?<=movie)id$|(?<=.)编号$", "", words[-1])]
