"""A small manual, and a stand-in for an able generator that knows a question for each sentence."""

import re

from rag_eval_pipeline.generation import prompts

# By document: each sentence, the question that it answers, and the words that answer it.
MANUAL = {
    "starter.md": [
        (
            "The Starter plan keeps snapshots for 30 days.",
            "How long does the Starter plan keep snapshots?",
            "30 days",
        ),
        (
            "Gift cards cannot be exchanged for cash in any shop.",
            "Can gift cards be exchanged for cash?",
            "cannot be exchanged",
        ),
    ],
    "team.md": [
        (
            "The Team plan keeps snapshots for 180 days.",
            "How long does the Team plan keep snapshots?",
            "180 days",
        ),
        (
            "Error QB-510 means that the block index is damaged.",
            "What does error QB-510 mean?",
            "index is damaged",
        ),
    ],
    "vaults.md": [
        (
            "Archive vaults are hosted in the Reykjavik centre.",
            "Where are archive vaults hosted?",
            "Reykjavik",
        ),
        (
            "Invoices are issued on the first Monday of each month.",
            "When are invoices issued?",
            "first Monday",
        ),
    ],
    "sites.md": [
        (
            "Power for the Reykjavik centre comes from geothermal wells.",
            "Where does power for the centre come from?",
            "geothermal wells",
        ),
        (
            "Couriers deliver restored disks within five working days.",
            "How fast do couriers deliver restored disks?",
            "five working days",
        ),
        (
            "Passwords must contain at least twelve letters or digits.",
            "How many letters must passwords contain?",
            "twelve",
        ),
    ],
}
FACTS = {sentence: rest for page in MANUAL.values() for sentence, *rest in page}
REWORDED = {
    "When are invoices issued?": "On which day do bills go out?",
    "How fast do couriers deliver restored disks?": "How soon will my shipped drive turn up?",
    "How many letters must passwords contain?": "How long is the shortest allowed secret?",
}
BRIDGE = "What powers the site that hosts archive vaults?"


def write_manual(folder):
    folder.mkdir()
    for name, page in MANUAL.items():
        title = name.removesuffix(".md").title()
        (folder / name).write_text("\n\n".join([f"# {title}", *(fact[0] for fact in page)]) + "\n")


def is_task(request, task):
    return request.text.startswith(task.instruction[:50])


def author(request, facts=FACTS):
    text = request.prompt
    known = [rest for sentence, rest in facts.items() if sentence in text]
    if is_task(request, prompts.READ):
        asked = text.rpartition("Question: ")[2]
        return next((words for q, words in known if asked in (q, REWORDED.get(q))), "NONE")
    if is_task(request, prompts.VERIFY):
        return "YES"
    if is_task(request, prompts.REWORD):
        return REWORDED.get(text, text)
    if is_task(request, prompts.FOLLOW_UP):
        return re.sub(r"the \w+ plan", "it", text.partition("\n")[2])
    if is_task(request, prompts.MERGE):
        return f"{BRIDGE}\nAnswer: Geothermal wells." if text.count("Reykjavik") == 2 else ""
    if is_task(request, prompts.ASK_BEYOND):
        return f"Who decided on {known[0][1]}?"
    return f"{known[0][0]}\nAnswer: {known[0][1]}."
