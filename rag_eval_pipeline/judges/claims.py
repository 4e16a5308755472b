"""From the parts of an answer to the claims that it makes."""

import re
from dataclasses import dataclass

from rag_eval_pipeline.search.terms import term_splitter
from rag_eval_pipeline.text.answers import Part, read_answer, without_reasoning
from rag_eval_pipeline.text.remarks import SOURCE, asserted
from rag_eval_pipeline.text.sentences import pieces

_LEAD_IN_TERMS = 4  # new words that a line may spend on announcing a list
_LEAD_IN_CHARS = 300
_ANNOUNCING = "here are following follow steps below list include answer question brief information"
_SOURCE = re.compile(SOURCE, re.VERBOSE | re.IGNORECASE)
_PURPOSE = re.compile(r"(?i)(?:in order )?to ([^,]+), (?=\S+ \S+ \S)")
_ASKS = re.compile(
    r"(?i)(?:what|which|who|how|where|when|why|is|are|was|were|has|have|do|does|did(?! you know)"
    r"|can|could|would|will|shall|should|may|want|need|any\w*)\b.*\?"
)
_FILLER = re.compile(r"(?i)(?:however|therefore|unfortunately|so|yes|no)\W*")
# Not the "it" of "it is best to", which stands for nothing.
_PRONOUN = re.compile(r"(?:It|They|He|She)\b(?!(?:['’]s| \w+)(?: \w+){1,2} (?:to|that) [a-z])(?= )")
_SUBJECT = re.compile(
    r"(?!(?:There|This|That|These|You|If|When|To|In|For|By|On|I|We)\b)((?:[^\s,:]+ ){1,6}?)"
    r"(?:is|are|was|were|has|have|had|can|will|does"
    r"|[a-z]+(?:s|ed)(?= (?:an?|the|to|in|on|you|\d+) ))\b"
)


@dataclass(frozen=True)
class Statement:
    text: str
    part: Part
    """Where it stands, with its code and its citations."""
    lead_in: str = ""
    """The line that introduced it, if it is an item of a list."""
    subject: str = ""
    """What its opening pronoun stands for, by the sentences before."""

    @property
    def alone(self) -> str:
        """As it would have to be put without the sentence before it."""
        return _PRONOUN.sub(lambda _: self.subject, self.text, 1) if self.subject else self.text

    @property
    def with_lead_in(self) -> str:
        """An item that is no sentence says nothing without the line that introduced it."""
        is_sentence = self.text.endswith(".") or not self.lead_in
        return self.text if is_sentence else f"{self.lead_in[:_LEAD_IN_CHARS]} {self.text}"

    @property
    def markdown(self) -> str:
        """For a judge that gets it without the rest of the answer."""
        if self.part.form == "code":
            return f"```{self.part.language}\n{self.text}\n```"
        marked = self.alone
        for code in self.part.code:
            marked = re.sub(rf"(?<![\w`-]){re.escape(code)}(?![\w`-])", r"`\g<0>`", marked, count=1)
        return marked


def split_claims(text: str, question: str = "") -> list[Statement]:
    """The claims of a text. One that claims nothing is taken as it stands, so that it fails."""
    parts = read_answer(text)
    claims: list[Statement] = []
    lead_in = subject = ""
    for part in parts:
        if part.form == "code":
            claims.append(Statement(part.text, part))
            continue
        said = "" if _ASKS.fullmatch(part.text) else _bare(part.text, question)
        announces = part.form == "heading" or (part.text.endswith(":") and part is not parts[-1])
        leans = _PRONOUN.match(said)
        if _FILLER.fullmatch(said) and len(parts) > 1:
            continue
        if not announces or part.code or _says_more(said, question):
            under = lead_in if part.form == "item" else ""
            claims += [Statement(p, part, under, subject if leans else "") for p in pieces(said)]
        lead_in = said if announces else lead_in
        subject = subject if leans else _subject_of(said, part)
    distinct = {
        (claim.text, claim.part.cites): claim for claim in claims if re.search(r"\w", claim.text)
    }
    whole = " ".join(part.text for part in parts) or " ".join(without_reasoning(text).split())
    return list(distinct.values()) or [Statement(p, Part("prose", p)) for p in pieces(whole)]


def _subject_of(sentence: str, part: Part) -> str:
    if found := _SUBJECT.match(sentence):
        return found[1].strip()
    return part.code[0] if len(part.code) == 1 else ""


def _bare(sentence: str, question: str) -> str:
    kept, terms = asserted(sentence), term_splitter()
    if (purpose := _PURPOSE.match(kept)) and set(terms(purpose[1])) <= set(terms(question)):
        return kept[purpose.end() :]
    return kept


def _says_more(lead_in: str, question: str) -> bool:
    """Whether a lead-in has a figure, or many words, beyond the question that it repeats."""
    terms = term_splitter()
    new = set(terms(_SOURCE.sub("", lead_in))) - set(terms(f"{question} {_ANNOUNCING}"))
    counts_items = re.search(r"(?i)\b(?:here are|these|following)(?: the)? \d+ ", lead_in)
    return len(new) > _LEAD_IN_TERMS or (any(t[0].isdigit() for t in new) and not counts_items)
