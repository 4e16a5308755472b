"""A stand-in language model that knows RAGAS's prompts and ours, and judges by words."""

import json
import re

from testbed.judges import holds, words


def data_of(request):
    """What a judge's prompt asks about; None for any other prompt."""
    if found := re.search(r"\ninput: (\{.*\})\nOutput: ", request.text, re.DOTALL):
        return json.loads(found[1])
    return json.loads(request.prompt) if request.prompt.startswith("{") else None


def word_model(request):
    if (data := data_of(request)) is None:
        return "I don't know."
    return (
        _ours(request.text, data) if request.prompt.startswith("{") else _ragas(request.text, data)
    )


def _sentences(text):
    return [part.strip() for part in re.findall(r"[^.。\n]+[.。]?", text) if part.strip()]


def _ours(prompt, data):
    if "Criteria: " in prompt:
        return {"reason": "by its manners", "score": 5 if "please" in data["answer"] else 1}
    claims, contexts = data.get("claims") or data["reference"], data.get("contexts", {})
    evidence = " ".join(contexts.values())
    sources = {"supported": evidence, "in_contexts": evidence, "in_answer": data.get("answer")}
    reply = {
        name: {
            flag: bool(holds(text, claim))
            for flag, text in sources.items()
            if f'"{flag}"' in prompt
        }
        for name, claim in claims.items()
    }
    for name, text in contexts.items() if '"useful"' in prompt else ():
        reply[name] = {"useful": any(holds(text, claim) for claim in claims.values())}
    return {name: {"reason": "by its words", **flags} for name, flags in reply.items()}


def _ragas(prompt, data):
    def verdicts(statements, flag):
        return [
            {"statement": s, "reason": "by its words", flag: int(holds(data["context"], s))}
            for s in statements
        ]

    if "statements" in data:
        return {"statements": verdicts(data["statements"], "verdict")}
    if '"classifications"' in prompt:
        return {"classifications": verdicts(_sentences(data["answer"]), "attributed")}
    if "context" in data:
        useful = any(holds(data["context"], claim) for claim in _sentences(data["answer"]))
        return {"reason": "by its words", "verdict": int(useful)}
    if "atomicity" in data:
        return {"claims": _sentences(data["response"])}
    if '"noncommittal"' in prompt:
        return {"question": f"What is {data['response']}", "noncommittal": 0}
    if '"entities"' in prompt:
        return {"entities": sorted(word for word in words(data["text"]) if not word.isalpha())}
    if "ground_truth" in data:
        said, right = set(data["answer"]), set(data["ground_truth"])
        kinds = {"TP": said & right, "FP": said - right, "FN": right - said}
        return {k: [{"statement": s, "reason": "-"} for s in v] for k, v in kinds.items()}
    return {"statements": _sentences(data.get("answer") or data["text"])}
