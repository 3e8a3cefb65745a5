"""Chooses among the grammar's readings and the tagger's spans."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from chartline.values.times.context import TimeContext
from chartline.values.times.grammar import Match, load_grammar
from chartline.values.times.timex import is_possible
from chartline.values.times.tokens import Features, fold

Tagged = Sequence[tuple[int, int, str]]

_NUMBER_BEFORE = re.compile(r"[0-9][./:]\Z")
_NUMBER_AFTER = re.compile(r"[./:][0-9]")
_DASHED = re.compile(r"[0-9]+-[0-9]+(?:-[0-9]+)?")
_DASH_OUTSIDE = re.compile(r"[0-9]-\Z|\A-[0-9]")
_BARE_NUMBER = re.compile(r"[0-9]{5}|\A[0-9]*[/.,]?[0-9]+\Z|\A[\W_]*\Z")
_BARE_YEAR = re.compile(r"(?:19|20)[0-9]{2}(?![ \t]*:)")
_LONGEST_UNREAD = 80


class Expression(NamedTuple):
    """`features` is empty for a tagged span that the grammar cannot read."""

    begin: int
    end: int
    time_class: str
    features: Features


def recognise(context: TimeContext, tagged: Tagged, begin: int, end: int) -> list[Expression]:
    """The time expressions of a stretch of the note, in order and without overlap."""
    text = context.text
    tagged = sorted((max(first, begin), min(stop, end), kind) for first, stop, kind in tagged)
    found = []
    taken, doubted = bytearray(end - begin), bytearray(end - begin)
    for blank in context.dateless:
        first, stop = max(blank.begin, begin) - begin, min(blank.end, end) - begin
        if first < stop:
            taken[first:stop] = b"\1" * (stop - first)
    for local, classes in _ranked_matches(context, tagged, begin, end):
        if taken.find(1, local.begin, local.end) >= 0:
            continue
        if "weak" in local.features and all(doubted[local.begin : local.end]):
            continue
        match = local._replace(begin=local.begin + begin, end=local.end + begin, reach=local.reach + begin)
        marks = b"\1" * (local.end - local.begin)
        if _is_fragment(match, text) or (match.symbol != "NOT" and _is_ruled_out(match, context, classes)):
            doubted[local.begin : local.end] = marks
            continue
        taken[local.begin : local.end] = marks
        if match.symbol != "NOT":
            # The stop after "in Nov." may as well end the sentence.
            ends_on_stop = match.symbol == "DATE" and text[match.end - 1] == "."
            stop = match.end - 1 if ends_on_stop else match.end
            found.append(Expression(match.begin, stop, match.symbol.lower(), match.features))

    for first, stop, time_class in tagged:
        span = slice(first - begin, stop - begin)
        if 0 < stop - first <= _LONGEST_UNREAD and not any(taken[span]) and not any(doubted[span]):
            words = text[first:stop]
            if not _BARE_NUMBER.search(words.strip()) and not _is_measure(context, stop):
                taken[span] = b"\1" * len(words)
                first += len(words) - len(words.lstrip())
                found.append(Expression(first, first + len(words.strip()), time_class, {}))
    return sorted(found, key=lambda expression: expression.begin)


def _ranked_matches(context: TimeContext, tagged: Tagged, begin: int, end: int) -> list[tuple[Match, set[str | None]]]:
    """The grammar's matches, the best first, each with the classes that the tagger gave to its words.

    Their offsets count from `begin`.
    """
    proposed: list[str | None] = [None] * (end - begin)
    reached = begin
    for first, stop, time_class in tagged:
        if stop > (first := max(first, reached)):
            proposed[first - begin : stop - begin] = [time_class] * (stop - first)
            reached = stop
    ranked = []
    for match in load_grammar(context.language).parse(context.text[begin:end]):
        classes = set(proposed[match.begin : match.end]) - {None}
        weak = "weak" in match.features
        disputed = match.symbol.lower() not in classes
        if (weak and not classes) or ("if_day_first" in match.features and not context.day_first):
            continue
        if classes and disputed and "yields" in match.features:
            continue
        length = match.reach - match.begin + 0.5 if "firm" in match.features else match.end - match.begin
        # Two number words with a hyphen are one number before they are a range.
        is_range = "later_count" in match.features
        rank = (-length, match.symbol != "NOT", weak, disputed, is_range, -match.tokens, "first" in match.features)
        ranked.append((rank, match, classes))
    ranked.sort(key=lambda item: item[0])
    return [(match, classes) for _, match, classes in ranked]


def _is_fragment(match: Match, text: str) -> bool:
    """Whether the match is only a piece of a longer number or code."""
    before, after = text[max(0, match.begin - 2) : match.begin], text[match.end : match.end + 2]
    whole_date = "year" in match.features and ("day" in match.features or "first" in match.features)
    if text[match.begin].isdigit():
        in_a_code = before[-1:].isalpha() and not whole_date and "glued" not in match.features
        if in_a_code or _NUMBER_BEFORE.search(before):
            return True
        after_decimal_comma = before[-1:] == "," and before[:1].isdigit()
        if after_decimal_comma and (match.symbol != "DATE" or text[match.begin + 1 : match.begin + 2] == "\n"):
            return True
    if text[match.end - 1].isdigit() and (_NUMBER_AFTER.match(after) or (after[:1].isalpha() and not whole_date)):
        return not (whole_date and after[0] == ":")
    dashed = _DASHED.fullmatch(text, match.begin, match.end)
    return bool(dashed and (_DASH_OUTSIDE.search(before) or _DASH_OUTSIDE.match(after)))


def _is_measure(context: TimeContext, end: int) -> bool:
    return bool(context.cues.measure.match(fold(context.text[end : end + 30])))


def _is_false_year(match: Match, context: TimeContext) -> bool:
    """Whether a bare year is a level or an edition: "BNP 2015" and "AJCC 2017", but not "BNP 2015: 340"."""
    bare = _BARE_YEAR.match(context.text, match.begin)
    if not bare or bare.end() != match.end:
        return False
    before, after = context.sentence_before(match.begin), context.sentence_after(match.end)
    return bool(context.cues.no_year_before.search(before) or context.cues.no_year_after.match(after))


def _is_ruled_out(match: Match, context: TimeContext, tagged_classes: set[str | None]) -> bool:
    features = match.features
    if not is_possible(features, context):
        return True
    whole_date = "year" in features and "first" in features
    if context.text[match.reach - 1].isdigit() and not whole_date and _is_measure(context, match.reach):
        return True
    if _is_false_year(match, context):
        return True
    if "unless" not in features:
        return False
    before, after = context.sentence_before(match.begin), context.sentence_after(match.end)
    if features["unless"] == "elapsed":
        # "Return in 2 weeks" is a date; "lost 5 kg in 2 weeks" is not.
        if context.cues.future.search(before) or context.cues.future.search(after):
            return False
        if "date" in tagged_classes:
            return False
        return bool(context.cues.elapsed.search(before)) or tagged_classes == {"duration"}
    name, unless = features["unless"], context.language.times.unless
    return bool(unless[f"{name}_before"].search(before) or unless[f"{name}_after"].match(after))
