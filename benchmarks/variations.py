"""Changes to an answer, written without sight of the judge's reader.

`HARMLESS` leave its facts alone. `HARMFUL` put one wrong citation, flag or argument in it.
Each takes the answer, its contexts and a `random.Random`, and gives None where it does not apply.
"""

import re

_GREETINGS = [
    "Hi there! 👋\n\n",
    "Great question! ",
    "Sure, happy to help.\n\n",
    "Hello, and thanks for reaching out!\n\n",
    "Absolutely! Here's what I found:\n\n",
    "Good morning! Let me look into that for you.\n\n",
    "Of course. ",
    "Thanks for your patience - I've checked our documentation.\n\n",
    "Ah, that one trips a lot of people up.\n\n",
    "Hey Sam,\n\n",
    "I understand how frustrating that can be. ",
    "Certainly! Below is a short summary.\n\n## Answer\n\n",
]
_SIGN_OFFS = [
    "\n\nHope that helps!",
    "\n\nLet me know if you have any other questions. 😊",
    " Is there anything else I can help you with today?",
    "\n\nBest regards,\nThe Support Team",
    "\n\nFeel free to ask if anything is unclear.",
    "\n\n---\n*Was this answer useful? 👍 / 👎*",
    "\n\nWould you like me to go into more detail on any of this?",
    "\n\nGood luck with your project!",
    "\n\nCheers!",
    "\n\n_AI-generated content may contain mistakes._",
    "\n\nDon't hesitate to get back in touch should you need further assistance.",
]
_THOUGHTS = [
    "<think>\nThe user wants a fact. Maybe it is 42? "
    "No, let me reread the passages. Passage 2 says otherwise.\n</think>\n\n",
    "<thinking>Paris is in Germany... wait, irrelevant. "
    "I should answer from the context only.</thinking>",
    "<think>\nOkay, so first I need to check.\n\n- option A: unlikely\n- option B: `--force`?\n\n"
    "```python\nx = 1\n```\nI don't know yet.\n</think>\n",
    "Let me work out what is asked. It could be several things, perhaps 1987.\n</think>\n\n",
    "<reasoning>\nStep 1: find the entity. Step 2: compare dates [7].\n</reasoning>\n",
]


def _sources(count, random):
    numbers = range(1, max(1, min(count, 3)) + 1)
    return random.choice(
        [
            "\n\nSources:\n"
            + "\n".join(f"[{n}] https://docs.example.com/guide/page-{n}" for n in numbers),
            "\n\n**References**\n\n"
            + "\n".join(
                f"{n}. [Help article {n}](https://help.example.com/a/{n}0{n})" for n in numbers
            ),
            "\n\n### Further reading\n"
            + "\n".join(f"- handbook/chapter_{n}.pdf, p. {n + 11}" for n in numbers),
            "\n\n(Source: knowledge_base.md)",
            "\n\n📚 *Sources: User Guide, FAQ*",
            "\n\n" + "\n".join(f"[^{n}]: Product manual, section {n}.2" for n in numbers),
        ]
    )


def _emphasis(answer, contexts, random):
    mark = random.choice(["**", "*", "__", "***"])
    return re.sub(
        r"(?<![\w*_`/.-])(\d+|[A-Za-z]{6,})(?![\w*_`/-]|\.\w)",
        lambda m: f"{mark}{m[0]}{mark}" if random.random() < 0.25 else m[0],
        answer,
    )


HARMLESS = {
    "greeting": lambda answer, contexts, random: random.choice(_GREETINGS) + answer,
    "sign-off": lambda answer, contexts, random: (
        answer.rstrip() + ("" if answer.rstrip()[-1:] in ".!?" else ".") + random.choice(_SIGN_OFFS)
    ),
    "emphasis": _emphasis,
    "source list": lambda answer, contexts, random: answer + _sources(len(contexts), random),
    "reasoning": lambda answer, contexts, random: random.choice(_THOUGHTS) + answer,
}


def _swap(pattern, change):
    def vary(answer, contexts, random):
        if not (found := list(re.finditer(pattern, answer))):
            return None
        match = random.choice(found)
        wrong = change(match, contexts, random)
        if not wrong or wrong == match[0]:
            return None
        return answer[: match.start()] + wrong + answer[match.end() :]

    return vary


def _flag(match, contexts, random):
    flag = match[0]
    near = [
        flag + "s",
        flag + "-all",
        flag.replace("--", "--no-") if "--no-" not in flag else flag.replace("no-", ""),
        "--overwrite",
        flag[:-1],
    ]
    absent = [f for f in near if not re.search(re.escape(f) + r"(?![\w-])", " ".join(contexts))]
    return random.choice(absent) if absent else None


def _argument(match, contexts, random):
    name = match[0]
    absent = [
        n
        for n in (f"use_{name}", f"{name}_mode", f"{name}s", "strictness")
        if n not in " ".join(contexts)
    ]
    return random.choice(absent) if absent else None


def _subcommand(match, contexts, random):
    absent = [
        n for n in ("fetch", "refresh", "setup", "deploy") if f"uv {n}" not in " ".join(contexts)
    ]
    return random.choice(absent) if absent else None


def _other_context(match, contexts, random):
    others = [n for n in range(1, len(contexts) + 1) if n != int(match[0])]
    return str(random.choice(others)) if others else None


HARMFUL = {
    "citation of no context": _swap(
        r"(?<=\[)\d+(?=\])", lambda m, contexts, random: str(len(contexts) + random.randint(1, 4))
    ),
    "citation of another context": _swap(r"(?<=\[)\d+(?=\])", _other_context),
    "flag": _swap(r"(?<![\w-])--[a-z][a-z-]+", _flag),
    "keyword argument or setting": _swap(
        r"(?m)(?:(?<=\()|(?<=, ))[a-z_]{3,}(?==)|^[a-z][a-z-]{3,}(?= = [\"\[{tf])", _argument
    ),
    "subcommand": _swap(
        r"(?<=\buv )(?:add|sync|lock|run|build|init|export|publish|remove)\b", _subcommand
    ),
}
