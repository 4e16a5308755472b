"""Which language a text is in."""

from typing import NamedTuple

import Stemmer

# Prompts and stemmers both want a name. Other languages go by their ISO code.
_NAMES = {
    "ar": "Arabic", "cs": "Czech", "da": "Danish", "de": "German", "el": "Greek", "en": "English",
    "es": "Spanish", "fi": "Finnish", "fr": "French", "he": "Hebrew", "hi": "Hindi",
    "hu": "Hungarian", "id": "Indonesian", "it": "Italian", "ja": "Japanese", "ko": "Korean",
    "nl": "Dutch", "no": "Norwegian", "pl": "Polish", "pt": "Portuguese", "ro": "Romanian",
    "ru": "Russian", "sv": "Swedish", "th": "Thai", "tr": "Turkish", "uk": "Ukrainian",
    "vi": "Vietnamese", "zh": "Chinese",
}  # fmt: skip
_DOUBT = 20  # in log-likelihood; foreign names in an English question seldom add more


class Language(NamedTuple):
    code: str

    @property
    def name(self) -> str:
        return _NAMES.get(self.code, f"the language with the ISO 639 code '{self.code}'")

    @property
    def stemmer(self) -> str:
        """Its name for `term_splitter`."""
        return self.name.lower() if self.name.lower() in Stemmer.algorithms() else "none"


ENGLISH = Language("en")


def language_of(text: str) -> Language:
    import py3langid

    return Language(py3langid.classify(text)[0])


def is_english(text: str, rather_than: Language | None = None) -> bool:
    """A short text can choose between two languages. Against all, English wins every doubt."""
    import py3langid

    scores = dict(py3langid.rank(text))
    rival = scores[rather_than.code] if rather_than else max(scores.values()) - _DOUBT
    return bool(scores[ENGLISH.code] > rival)
