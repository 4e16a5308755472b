"""From an answer to the claims that it makes, without the words around them that claim nothing."""

import re
from dataclasses import dataclass

from rag_eval_pipeline.search.terms import term_splitter
from rag_eval_pipeline.text.sentences import pieces, sentence_spans

_LEAD_IN_TERMS = 4  # new words that a line may spend on announcing a list

_NUMBERS = r"\#?\d{1,2}(?:(?:,| and|, and| &|-) ?\d{1,2})*"
_KIND = r"(?:passage|context|document|source|excerpt|snippet|search result)s?"
_GIVEN = r"(?:given|provided|retrieved|available|above|supplied)"
_ORDINAL = r"(?:first|second|third|fourth|fifth|last|other|two|three)"
_SOURCE = rf"""(?:(?:the\ (?:information|details)\ (?:{_GIVEN}\ )?(?:in|from)\ )?
    (?:(?:the\ )?{_KIND}\ {_NUMBERS.replace(" ", "[ ]")}
    | (?:the|these|both|some|this|all(?:\ the)?|{_GIVEN})\ (?:(?:{_GIVEN}|{_ORDINAL})\ )*{_KIND}
      (?:\ {_GIVEN})?
    | the\ (?:{_GIVEN}\ information|information\ {_GIVEN}))\b)"""
_TOLD = r"(?:mentioned|stated|described|noted|explained|outlined|indicated|provided|suggested)"
_TELLS = r"(?:state|mention|say|note|explain|suggest|indicate|add|show|confirm|clarif(?:y|ie))s?"
_COVERS = r"(?:provide|give|offer|describe|discuss(?:e)?|detail|list|highlight|focus(?:es)?\ on)s?"


def _pattern(text: str) -> re.Pattern[str]:
    return re.compile(text, re.VERBOSE | re.IGNORECASE)


_CITATION = _pattern(
    rf"""\ ?(?:\[\^?(?:(?:{_KIND}|doc)\ ?)?\d{{1,2}}(?:[,-]\ ?\d{{1,2}})*\](?![(`])
    | \(\ ?(?:see\ |from\ |source:\ )?{_SOURCE}(?:[,;]\ (?:{_SOURCE}|\w+\ [\d-]+))*\)
    | ,?\ ?\b(?:(?:according\ to|based\ on|as\ per|(?:as\ )?{_TOLD}\ (?:in|by))\ {_SOURCE})
      (?=[,.:;]|$),?
    | \*\*)"""
)
_OPENING = _pattern(
    rf"""^(?:\W*?(?:
      (?:therefore|however|additionally|also|furthermore|moreover|overall|finally|thus|so|hence
        |in\ (?:summary|conclusion|addition|short)|to\ summari[sz]e|on\ the\ other\ hand|lastly
        |for\ (?:example|instance)|first(?:ly)?|second(?:ly)?|next|then|sure|unfortunately
        |note|similarly|yes|no|answer|step\ \d+
        |(?:in|from)\ {_SOURCE}|{_SOURCE})[,:]
      | it\ (?:also\ |further\ )?{_TELLS}\ that
      | {_SOURCE}\ (?:also\ |further\ |\w+ly\ )?(?:{_TELLS}|{_COVERS})
        (?:\ that|(?:\ \w+){{0,2}}\ (?:information|instructions|tips|details)\ (?:on|for|about))?
      | (?:it(?:\ is|['’]s)\ (?:also\ )?(?:worth\ noting|important\ to\ note)
        |(?:please\ )?note)\ that
      | the\ answer(?:\ to\ (?:the|your)\ (?:\w+\ )?question)?\ is(?:\ that|:)
    )\ )+"""
)
_COURTESY = _pattern(
    r"""\W*(?:sure(?:\ thing)?|certainly|of\ course|great\ question|good\ luck|enjoy|that['’]s\ it
    | thanks?(?:\ you)?(?:\ for\ (?:asking|your\ question))?|(?:i\ am\ |i['’]m\ )?sorry
    | i\ apologi[sz]e|(?:i\ )?hope\ (?:this|that)\ helps(?:\ you)?
    | i(?:\ can|['’]d\ be\ happy\ to|['’]m\ happy\ to)\ help(?:\ you)?(?:\ with\ that)?
    | (?:please\ )?(?:let\ me\ know|feel\ free\ to\ ask)\b\D{0,80}
    | (?:if\ you\ have\ any|is\ there\ anything)\ (?:other|more|further|else)\b\D{0,80})\W*"""
)
_SILENCE = _pattern(
    rf"""\W*(?:{_SOURCE}\ (?:do|does|did)(?:\ not|n['’]t)\ (?:\w+ly\ )?
        (?:say|contain|mention|provide|specify|cover|include|give|address|explain|state|offer)
      | (?:it\ |they\ )?(?:do|does)\ not\ (?:provide|give|offer)\ (?:\w+\ ){{0,2}}information
      | it\ (?:is\ (?:difficult|impossible|not\ possible)\ to\ (?:say|determine|answer)
        | cannot\ be\ determined)
      | (?:none\ of|neither\ of)\ {_SOURCE}\ (?:\w+ly\ )?(?:{_TELLS}|{_COVERS})
      | there\ is\ (?:no|not\ enough)\ (?:\w+\ )?(?:information|mention)
      | (?:i\ am\ |i['’]m\ |i\ was\ )?unable\ to\ (?:answer|provide|determine|find)
      | i\ (?:cannot|can['’]t|could\ not|couldn['’]t)\ (?:answer|provide|determine|find|say)
      | i\ (?:do\ not|don['’]t)\ (?:know|have))\b"""
)
_TURN = _pattern(r"([;—]\ ?|,?\ (?:but|however|(?:al)?though),?\ |,\ (?:so|and|yet)\ |,\ (?=it\b))")
_PURPOSE = _pattern(r"(?:in\ order\ )?to\ ([^,]+),\ (?=\S+\ \S+\ \S)")
_ANNOUNCING = "here are following follow steps below list include answer question brief information"


@dataclass(frozen=True)
class Statement:
    """A claim, with the line that introduced it if it is an item of a list."""

    text: str
    lead_in: str = ""


def split_claims(text: str, question: str = "") -> list[Statement]:
    """The claims of a text. One that claims nothing is taken as it stands, so that it fails."""
    claims, lead_in = [], ""
    for sentence, announces, listed in _sentences(text):
        said = _bare(sentence, question)
        if not announces or _says_more(said, question):
            claims += [Statement(piece, lead_in if listed else "") for piece in pieces(said)]
        if announces:
            lead_in = said
    whole = [Statement(piece) for piece in pieces(" ".join(text.split()))]
    return list(dict.fromkeys(claim for claim in claims if re.search(r"\w", claim.text))) or whole


def _sentences(text: str) -> list[tuple[str, bool, bool]]:
    """Each sentence, whether it is a heading or a lead-in, and whether it is a list's item."""
    found, last = [], 0
    for start, end in sentence_spans(text):
        sentence = " ".join(text[start:end].split())
        marker = text[last:start].rpartition("\n")[2].strip()
        heading = marker.startswith("#") or re.fullmatch(r"\*\*[^*.]+\*\*", sentence) is not None
        found.append((sentence, heading or sentence.rstrip("*").endswith(":"), bool(marker)))
        last = end
    return found


def _bare(sentence: str, question: str) -> str:
    """Without citations, connectives, courtesies, and clauses on what the sources leave out."""
    first, *rest = _TURN.split(_CITATION.sub("", sentence).strip())
    kept = ""
    for turn, clause in zip(["", *rest[::2]], [first, *rest[1::2]], strict=True):
        said = _OPENING.sub("", clause)
        if not (_SILENCE.match(said) or _COURTESY.fullmatch(said)):
            kept += turn + clause if kept else said
    terms = term_splitter()
    if (purpose := _PURPOSE.match(kept)) and set(terms(purpose[1])) <= set(terms(question)):
        return kept[purpose.end() :]
    return kept


def _says_more(lead_in: str, question: str) -> bool:
    """Whether a lead-in has a figure, or many words, beyond the question that it repeats."""
    terms = term_splitter()
    new = set(terms(re.sub(_SOURCE, "", lead_in, flags=_CITATION.flags)))
    new -= set(terms(f"{question} {_ANNOUNCING}"))
    counts_items = re.search(r"(?i)\b(?:here are|these|following)(?: the)? \d+ ", lead_in)
    return len(new) > _LEAD_IN_TERMS or (any(t[0].isdigit() for t in new) and not counts_items)
