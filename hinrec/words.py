"""Tokenising free text, in Chinese and in languages that put blanks between words."""

import re
import unicodedata

lazy import rjieba

LONGEST_WORD = 40

STOP_WORDS = frozenset(
    """
    about after all also am an and any are as at be because been before being but by can could did
    do does for from had has have he her here him his how i'd i'll i'm i've if in into is it it's
    its just me my of on or our out she so than that that's the their them then there these they
    this those to up us was we were what when where which while who will with would you your
    的 了 是 在 和 与 也 都 就 还 又 我 你 他 她 它 我们 你们 他们
    这 那 这个 那个 一个 有 啊 吧 吗 呢 着 被 把
    """.split()  # noqa: SIM905
)

_HAN = "\u3400-\u4dbf\u4e00-\u9fff"
_MARKS = "\u0300-\u036f\u0591-\u05c7\u064b-\u065f\u0900-\u0963\u0966-\u0dff\u0e31-\u0e4e"
_LETTER = rf"(?:[^\W_{_HAN}]|[{_MARKS}])"
_RUN = re.compile(rf"([{_HAN}]+)|({_LETTER}+(?:'{_LETTER}+)?)")
_MARKUP = re.compile(r"https?://[!-~]+|</?[a-z]{1,10} ?/?>|&#?\w{1,8};")


def words(text: str, for_search: bool = False) -> list[str]:
    """The words of a text in lower case, without numbers, links, lone letters and stop words.

    `for_search` also lists the shorter words inside a Chinese compound.
    """
    plain = _MARKUP.sub(" ", unicodedata.normalize("NFKC", text).lower().replace("’", "'"))
    found: list[str] = []
    for chinese, word in _RUN.findall(plain):
        if chinese:
            found += (rjieba.cut_for_search if for_search else rjieba.cut)(chinese)
        elif 1 < len(word) <= LONGEST_WORD and not word.isdigit():
            found.append(word)
    return [word for word in found if word not in STOP_WORDS]
