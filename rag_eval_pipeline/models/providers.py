"""The ways in which providers say that something went wrong. Each way is a row here."""

import json
import re
from dataclasses import dataclass
from typing import Any, Literal, Self

Cause = Literal[
    "filtered", "cut_off", "key", "credit", "model", "too_long", "rate", "passing", "rejected"
]
Ending = Literal["whole", "cut_off", "filtered", "failed"]

# The status, the words in the body, and what they mean. The first row that fits decides.
_CAUSES: list[tuple[str, str, Cause]] = [
    ("40[03]", "content.(filter|policy|management)|ResponsibleAI", "filtered"),  # OpenAI, Azure
    ("403", "flagged_input|requires moderation", "filtered"),  # OpenRouter
    ("400", "model output limit was reached", "cut_off"),  # GPT-5
    ("401", "", "key"),
    ("400", "API_KEY_INVALID|pass a valid API key|API key expired", "key"),  # Gemini
    ("400", "Incorrect API key", "key"),  # xAI
    ("402", "", "credit"),
    ("4..", "insufficient_quota", "credit"),  # OpenAI
    ("400", "credit balance is too low|API usage limits", "credit"),  # Anthropic
    ("429", r"quotaId\W+\w*PerDay", "credit"),  # Gemini
    ("40[45]", "", "model"),
    ("4[01].|422", "model_not_found|DeploymentNotFound|(invalid|unknown|no such) model", "model"),
    ("4[01].|422", r"model\b.{0,100}(not found|does not exist)", "model"),
    ("429", "", "rate"),
    ("408|409|5..", "", "passing"),
    ("...", "too (large|long|many)|context.(length|size|window)|exceed", "too_long"),
]
_ENDINGS: dict[str, Ending] = {
    "stop": "whole",
    "eos": "whole",  # Together
    "eos_token": "whole",  # Hugging Face's TGI
    "end_turn": "whole",  # Anthropic's names, which gateways pass on
    "stop_sequence": "whole",
    "length": "cut_off",
    "max_tokens": "cut_off",
    "model_length": "cut_off",  # Mistral
    "content_filter": "filtered",  # Gemini adds a colon and its reason
    "refusal": "filtered",
}
_RETRY_INFO = re.compile(r"retryDelay\W+(\d+(?:\.\d+)?)s")  # Gemini, which rounds it down
_RUN = re.compile(r"(\W)\1+")
_IDEOGRAPH = re.compile(r"[\u3040-\u30ff\u3400-\u9fff]")


@dataclass(frozen=True)
class Complaint:
    """A server's error, in the same terms whoever sent it."""

    status: int
    cause: Cause
    words: str
    wait: float
    """The seconds that its body asks for."""

    @classmethod
    def of(cls, status: int, body: str) -> Self | None:
        """None for a success. OpenRouter can send an error under 200, with its status inside."""
        error = _error_in(body)
        if status < 300:
            if not error:
                return None
            code = error.get("code") if isinstance(error, dict) else None
            status = int(str(code)) if re.fullmatch(r"[45]\d\d", str(code)) else 502
        causes = (
            cause
            for statuses, sign, cause in _CAUSES
            if re.fullmatch(statuses, str(status)) and re.search(sign, body, re.IGNORECASE)
        )
        wait = float(delay[1]) + 1 if (delay := _RETRY_INFO.search(body)) else 0
        words = " ".join(words_of(error or body).split()) or "no message"
        return cls(status, next(causes, "rejected"), words, wait)


def words_of(error: Any) -> str:
    """An error's message, and that of the provider behind a gateway."""
    match error:
        case {"metadata": {"raw": raw}} if raw:
            said = raw if isinstance(raw, str) else json.dumps(raw)
            return f"{error.get('message')}: {words_of(_error_in(said) or said)}"
        case {"message": message}:
            tags = (error.get("code"), error.get("param"))
            return str(message) + "".join(f" [{tag}]" for tag in tags if isinstance(tag, str))
    return str(error)


def ending_of(finish_reason: str | None) -> Ending:
    """One that is not known to be good has failed."""
    return _ENDINGS.get(str(finish_reason).lower().partition(":")[0], "failed")


def prompt_was_cut(prompt: str, tokens_read: int) -> bool:
    """Whether a server counted fewer tokens than any tokeniser would make of the prompt.

    Ollama drops what does not fit, and only its count shows it. That count is then its window, or
    half of it and 2, so such a number needs less proof. Other small numbers may be placeholders.
    """
    length = len(_RUN.sub(r"\1", prompt)) + len(_IDEOGRAPH.findall(prompt))
    if tokens_read > 500 and (tokens_read % 512 in (0, 2) or tokens_read % 500 == 2):
        return length > 6 * tokens_read
    return tokens_read > 1000 and length > 9 * tokens_read


def _error_in(body: str) -> Any:
    try:
        value = json.loads(body)
    except (ValueError, RecursionError):
        return None
    match value:
        case {"error": error} | [{"error": error}]:  # the list is Gemini's
            return error
        case {"object": "error"}:  # Mistral, vLLM
            return value
    return None
