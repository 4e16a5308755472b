"""English that chat apps put around their facts: courtesies, and talk of the sources."""

import re


def _pattern(text: str) -> re.Pattern[str]:
    return re.compile(text, re.VERBOSE | re.IGNORECASE)


KIND = r"(?:passage|context|document|source|excerpt|snippet|search[ ]result)s?"
_NUMBERS = r"\#?\d{1,2}(?:(?:,|[ ]and|,[ ]and|[ ]&|-)[ ]?\d{1,2})*"
_GIVEN = r"(?:given|provided|retrieved|available|above|supplied)"
_ORDINAL = r"(?:first|second|third|fourth|fifth|last|other|two|three)"
SOURCE = rf"""(?:(?:the\ (?:information|details)\ (?:{_GIVEN}\ )?(?:in|from)\ )?
    (?:(?:the\ )?{KIND}\ {_NUMBERS}
    | (?:the|these|both|some|this|our|my|all(?:\ the)?|{_GIVEN})\ (?:(?:{_GIVEN}|{_ORDINAL})\ )*
      (?:{KIND}|documentation|docs|knowledge\ base|text)(?:\ (?:you\ )?{_GIVEN}|\ i\ (?:have
        |found))?
    | the\ (?:{_GIVEN}\ information|information\ (?:{_GIVEN}|i\ (?:have|found))))\b)"""
_TOLD = r"(?:mentioned|stated|described|noted|explained|outlined|indicated|provided|suggested)"
_TELLS = r"(?:state|mention|say|note|explain|suggest|indicate|add|show|confirm|clarif(?:y|ie))s?"
_COVERS = r"(?:provide|give|offer|describe|discuss(?:e)?|detail|list|highlight|focus(?:es)?\ on)s?"

ATTRIBUTION = rf"""
      \ ?\(\ ?(?:see\ |from\ |source:\ )?{SOURCE}(?:[,;]\ (?:{SOURCE}|\w+\ [\d-]+))*\)
    | ,?\ ?\b(?:according\ to|based\ on|as\ per|(?:as\ )?{_TOLD}\ (?:in|by))\ {SOURCE}
      (?=[,.:;]|$),?"""

_OPENING = _pattern(
    rf"""^(?:\W*?(?:
      (?:therefore|however|additionally|also|furthermore|moreover|overall|finally|thus|so|hence
        |in\ (?:summary|conclusion|addition|short)|to\ summari[sz]e|on\ the\ other\ hand|lastly
        |for\ (?:example|instance)|first(?:ly)?|second(?:ly)?|next|then|unfortunately
        |note|similarly|yes|no|(?:short\ |final\ )?answer|tl;dr|step\ \d+
        |(?:in|from)\ {SOURCE}|{SOURCE})[,:]
      | it\ (?:also\ |further\ )?{_TELLS}\ that
      | {SOURCE}\ (?:also\ |further\ |\w+ly\ )?(?:{_TELLS}|{_COVERS})
        (?:\ that|(?:\ \w+){{0,2}}\ (?:information|instructions|tips|details)\ (?:on|for|about))?
      | (?:it(?:\ is|['’]s)\ (?:also\ )?(?:worth\ noting|important\ to\ note)
        |(?:please\ )?note)\ that
      | the\ answer(?:\ to\ (?:the|your)\ (?:\w+\ )?question)?\ is(?:\ that|:)
    )\ )+"""
)

# A courtesy has one of these, and otherwise only small talk. So no fact can hide in one.
_POLITE = _pattern(
    r"""\b(?:hi|hello|hey|howdy|hiya|greetings|dear|welcome|thanks?|cheers|regards|sincerely|bye
    |goodbye|sure|certainly|absolutely|of\ course|okay|ok|alright|all\ right|got\ it|gotcha|oh|ah
    |no\ (?:problem|worries)|sorry|apolog\w+|afraid|hope\w*|happy|glad|pleasure|luck|enjoy|wish\w*
    |frustrat\w+|confusing|annoying|tricky|trips|summary|rundown|overview|recap|breakdown
    |take\ care|stay\ safe|questions?|appreciate|understand|(?:the\ |^)best$|warmly
    |(?:good|great|nice|lovely|wonderful)\ (?:morning|afternoon|evening|day|one|news|week\w*|rest)
    |let\ (?:me|us)|here\ (?:is|are|you|goes|to|if)|there\ you|that\ is\ (?:it|all)|anything\ else
    |i\ (?:can|will|would|have|found|looked|checked|am|see|did|went)|(?:this|that)\ (?:should
        |helps))\b"""
)
_SMALL_TALK = frozenset(
    """
    a about above absolutely additional afraid afternoon again ah ahead all alright also always am
    an and annoying another answer answered answering answers any anything anytime apologies
    apologise apologize appreciate are around as ask asked asking assist assistance assistant at
    available away awesome back be been being below best break breakdown brief bye came can care
    certainly chat check checked cheers clarification clarifies clarify clear cleared clears come
    comes common concern concerns confusing confusion contacting context could course cover covers
    curious customer day dear delighted detail details did dig dive do docs documentation documents
    does down easy else enjoy evening ever everyone everything excellent explain explanation
    fantastic feel find folks follow for found friend from frustrating frustration further gathered
    get getting gist give glad go goes good goodbye got gotcha great greetings had happy has have
    having hear hello help helped helpful helping helps here hey hi hiya hope hopefully how howdy i
    if important in inconvenience info information inquiry interest interesting into is it just kind
    know let like little look looked looking lot lovely luck make makes many me message more morning
    much must my need needed needs news next nice no now of often oh ok okay on one other our out
    over overview patience people perfect please pleasure point problem project provide provided
    query question questions quick rather reach reaching read ready really recap regards relevant
    request research rest right rundown safe say says search see sense share short should simple
    sincerely so some something soon sorry sounds sources start stay step stressful such summary
    super support sure take team tell thank thanks that the there these thing things this thoughtful
    through time to today too totally touch tricky trips trouble try understand up us useful valued
    very wait walk want warm warmly was way we week weekend welcome well went were what will wish
    wishes wishing with wonderful wondering worries worrying would writing you your
    """.split()  # noqa: SIM905
)
# These may go on in any words but figures, since what follows is only offered or wished for.
_OFFER = _pattern(
    r"""\W*(?:(?:and|so|otherwise|as\ always|please|just|do|i|we|really),?\ )*(?:
      (?:if|should|whenever)\ (?:you|there|any\w*|some\w*|that|this)\b[^,]*,?\ (?:please\ |just\ )*
        (?:let\ (?:me|us)\ know|feel\ free|do\ not\ hesitate|(?:ask|shout|reach\ out)
        (?:\ \w+){0,2}\W*$
        |(?:i|we)\ (?:am|are|can|would|will)\ (?:be\ )?(?:here|happy|glad|help|gladly)|tell\ me)
    | let\ (?:me|us)\ know|hope(?:fully)?\ (?:this|that|it|you)
    | (?:feel\ free|do\ not\ hesitate)\ to\ (?:ask|reach|let|get\ (?:in|back)|come\ back|follow\ up)
    | (?:good|best\ of)\ luck|happy\ \w+ing\W*$|thank(?:s|\ you)(?:\ \w+\ much)?\ for
    | (?:i\ am\ |i\ would\ be\ )?(?:happy|glad)\ (?:to|i\ could)\ (?:help|assist|explain)
    | (?:hi|hello|hey|dear)(?:\ \w+){1,2}\W*$|(?:the\ |your\ )?(?:\w+\ )?support\ team\W*$
    | as\ an\ ai\b[^,]*$|(?:this\ \w+\ (?:is|was)\ )?(?:ai.generated|generated\ by\ (?:an\ )?ai)\b
    | (?:ai|i|responses|answers)\ (?:can|may)\ (?:make|contain|be)\ (?:mistakes|errors|inaccurate)
    )(?:(?![,;:—]\ (?!(?:and|or)\ (?:i|we|have|good|let|feel|if)\b|or\b))\D)*"""
)
_PAUSE = re.compile(r"((?:[,;:!]|\s?[—–]|\s-)\s+|—)")

_NOT = r"(?:not|never)(?:\ (?:\w+ly|seem\ to|appear\ to|able\ to|yet|be|been))*"
_KNOWLEDGE = r"(?:information|info|details?|data|mention|answer|knowledge|context|idea|specifics)"
_SOURCES = rf"""(?:{SOURCE}|{KIND}|documentation|(?:the|these|my|our)\ (?:\w+\ ){{0,2}}
    (?:{KIND}|information|materials?|articles?|manual|polic(?:y|ies)|texts?|data|records
        |results))"""
_HOLDS = r"""(?:say|said|contain|mention|provid|specif|cover|includ|giv|address|explain|stat|offer
    |discuss|describ|answer|ha[sv]|indicat|list|tell|talk|detail|refer|found|availabl
        |document)\w*"""
_SILENCE = _pattern(
    rf"""\W*(?:(?:sorry|afraid)\ (?:that\ |to\ say\ )?|again,\ |i\ am\ |it\ (?:seems|appears)
        \ (?:that\ )?|\w+ly,?\ )*
    (?:{_SOURCES}(?:\ \w+){{0,3}}?\ (?:(?:do|does|did)\ {_NOT}\ {_HOLDS}|lacks?|(?:is|are)\ silent
        |{_HOLDS}\ no(?:thing)?|(?:is|are)\ (?:insufficient|not\ (?:enough|sufficient|relevant)))
    | (?:it\ |they\ )?(?:do|does)\ {_NOT}\ (?:(?:provide|give|offer|contain)
        \ (?:\w+\ ){{0,2}}information
        |(?:say|mention))
    | (?:none\ of|neither\ of|nothing\ in)\ {_SOURCES}
    | (?:there\ (?:is|are|was)\ )?(?:no|not\ enough|not\ any|insufficient)\ (?:\w+\ ){{0,2}}?
        (?:information|mention)(?!\ (?:is|was|will)\ (?!available|provided|given|found))
    | there\ is\ nothing\ .*\bin\ {_SOURCES}
    | [^,]*\b(?:(?:is|are|was|were)\ {_NOT}\ {_HOLDS}|cannot\ be\ found)\ (?:\w+\ )?(?:in|by|within)
        \ {_SOURCES}
    | (?:that|this|the|such)\ (?:\w+\ )?information\ is\ (?:not\ (?:available|provided)|unavailable)
    | [^,]*\bcannot\ be\ (?:answered|determined\ (?:from|based|with))|it\ cannot\ be\ determined
    | it\ is\ (?:difficult|impossible|not\ possible)\ (?:for\ me\ )?to\ (?:say|determine|answer
        |tell)
    | (?:(?:if|to|as\ for|regarding|again)\b[^,]*,\ (?:\w+ly,\ )?)?
      (?:(?:i|we)\ (?:\w+ly\ )?(?:cannot|(?:could|did|do|am|was|have|will)\ {_NOT})
        |(?:(?:i\ am|i\ was|we\ are)\ )?unable\ to|i\ am\ not\ in\ a\ position\ to)\ (?:\w+ly\ )?
        (?:answer|provide|determine|find|found|say|tell|give|locate|confirm|help|assist|know|sure
        |certain|aware|see\ (?:any|a\ mention)|verify|access|explain)
    | i\ (?:\w+ly\ )?do\ {_NOT}\ (?:have|possess)|we\ do\ not\ have\ (?:\w+\ ){{0,3}}{_KNOWLEDGE}
    | i\ (?:have\ no|neither\ (?:have|know)|lack|found\ no(?:thing)?)|no\ (?:idea
        |answer\ (?:was\ )?found)
    | (?:that|this|your|the)(?:\ \w+)?\ (?:is|falls)\ (?:outside|beyond|out\ of)\ (?:of\ )?
        (?:my|scope|the\ scope\ of\ (?:{_SOURCES}|what\ i))
    )\b"""
)
_ASIDE = _pattern(
    rf"""\W*(?:(?:instead|rather),?\ )?(?:
      (?:it|they|{_SOURCES})\ (?:(?:only|just|mainly|mostly|primarily|instead|do|does)\ )*
        (?:(?:describe|discuss|cover|focus|talk|deal|concern|relate|pertain)\w*|(?:is|are)
        \ (?:\w+\ )?about
        |(?:mention|list|explain|address)\w*(?!\w|\ that)
        |(?:provide|contain|give|ha[sv])\w*\ (?:\w+\ )?{_KNOWLEDGE})
    | (?:for\ [^,]+,\ )?(?:please|you\ (?:may|might|could|can|should|will)(?:\ (?:want|need
        |wish)\ to)?
        |i\ (?:would\ )?(?:recommend|suggest)(?:\ that)?(?:\ you)?|it\ (?:is
        |would\ be)\ best\ to|try)
        \ (?:contact|ask|check|consult|refer|rephras|provid|try|reach|visit|clarif|search)\w*
    | if\ you\ (?:have|need|can|could|provide|share)\b|i\ can\ only\ (?:answer|help)
    )\D*"""
)
_TURN = _pattern(r"([;—]\ ?|,?\ (?:but|however|(?:al)?though),?\ |,\ (?:so|and|yet)\ |,\ (?=it\b))")
_CONTRACTIONS = {
    r"can't|can not": "cannot",
    r"won't": "will not",
    r"n't": " not",
    r"\blet's": "let us",
    r"'m\b": " am",
    r"'re\b": " are",
    r"'ve\b": " have",
    r"'ll\b": " will",
    r"'d\b": " would",
    r"\b(it|that|here|there|what)'s": r"\1 is",
}


def spelt_out(text: str) -> str:
    """In lower case, and without contractions."""
    text = text.lower().replace("’", "'")
    for short, long in _CONTRACTIONS.items() if "'" in text or "can not" in text else ():
        text = re.sub(short, long, text)
    return text


def is_courtesy(text: str) -> bool:
    said = spelt_out(text).strip(" .,!:")
    words = re.findall(r"\w+", said)
    return bool(_OFFER.fullmatch(said) or (_SMALL_TALK.issuperset(words) and _POLITE.search(said)))


def without_courtesies(sentence: str) -> str:
    """What stands between a sentence's polite opening and its polite close."""
    if is_courtesy(sentence):
        return ""
    parts = _PAUSE.split(sentence)
    while len(parts) > 2 and is_courtesy(parts[0]):
        parts = parts[2:]
    while parts and is_courtesy(parts[-1]):
        parts = parts[:-2]
    return "".join(parts)


def admits_ignorance(clause: str) -> bool:
    """Whether it says that the speaker does not know, or that the sources do not say."""
    return _SILENCE.match(spelt_out(clause)) is not None


def is_aside(clause: str) -> bool:
    """Whether it only names the sources' subject, or where else to ask, as refusals go on to do."""
    return _ASIDE.fullmatch(spelt_out(clause)) is not None


def without_opening(clause: str) -> str:
    return _OPENING.sub("", clause)


def asserted(sentence: str) -> str:
    """Without connectives, and without clauses on what the sources leave out."""
    first, *rest = _TURN.split(sentence)
    kept = ""
    for turn, clause in zip(["", *rest[::2]], [first, *rest[1::2]], strict=True):
        said = without_opening(clause)
        if not (admits_ignorance(clause) or admits_ignorance(said) or is_courtesy(said)):
            kept += turn + clause if kept else said
    return kept
