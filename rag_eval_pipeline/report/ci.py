"""A verdict for a CI system: a pull-request comment, and JUnit XML."""

import re
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from rag_eval_pipeline.domain.verdicts import ALL_CASES, LEGEND, Verdict
from rag_eval_pipeline.report import verdicts
from rag_eval_pipeline.report.table import Table, escape, printable

_NOT_XML = re.compile("[\ud800-\udfff\ufffe\uffff]")
_MOST_ROWS = 60  # GitHub refuses a comment of over 65,536 characters


def as_markdown(verdict: Verdict) -> str:
    """Its first line is a hidden mark, by which a workflow finds its earlier comment."""
    blocks = [f"<!-- {verdict.format} {verdict.config} -->"]
    if verdict.accepted:
        blocks.append(f"> **{escape(verdict.accepted)}**")
    blocks += [f"### {verdict.verdict.upper()}: {escape(verdict.headline)}", escape(verdict.reason)]
    if lead := verdicts.first_to_mend(verdict):
        start = f"{lead.cause.label}, {lead.where}. {lead.cause.remedy}"
        blocks.append(f"**Start with:** {escape(start)}")
    blocks += [
        verdicts.checks_table(verdicts.notable(verdict.checks)[:_MOST_ROWS]).markdown(),
        f"<sub>{LEGEND}</sub>",
        "\n".join(f"- {escape(remark)}" for remark in verdicts.remarks(verdict)[-_MOST_ROWS:]),
    ]
    if told := [Table(("", title), texts) for title, texts in verdicts.examples(verdict)]:
        blocks.append(_folded("The most telling cases", *told, shown=True))
    if verdict.causes:
        table = verdicts.causes_table(verdict.causes)
        blocks.append(_folded("Why cases fail", table, shown=not verdict.passed))
    if verdict.worse_cases:
        table, total = (
            verdicts.worse_cases_table(verdict.worse_cases),
            sum(bool(o.lost) for o in verdict.cases),
        )
        more = f" (the first {len(table.rows)} of {total:,})" if total > len(table.rows) else ""
        blocks.append(_folded(f"Cases that got worse{more}", table, shown=False))
    if by_type := [check for check in verdict.checks if check.slice != ALL_CASES and check.delta]:
        table = verdicts.checks_table(by_type[:_MOST_ROWS])
        blocks.append(_folded("Changes by type of case", table, shown=False))
    return printable("\n\n".join(blocks)) + "\n"


def as_junit(verdict: Verdict) -> str:
    """A test for each check. What blocks is a failure, and what is undecided an error."""
    decisions = [check.decision for check in verdict.checks]
    counts = {
        "tests": str(len(decisions)),
        "failures": str(decisions.count("blocked")),
        "errors": str(decisions.count("undecided")),
    }
    root = Element("testsuites", counts, name=verdict.format)
    suite = SubElement(root, "testsuite", counts, name=f"rag-eval gate {verdict.config}")
    for check in verdict.checks:
        group = f"{verdict.config}.{check.gate}"
        case = SubElement(suite, "testcase", classname=group, name=check.label)
        if check.decision == "pass":
            SubElement(case, "system-out").text = check.reason
        else:
            tag = "failure" if check.decision == "blocked" else "error"
            stop = SubElement(case, tag, type=check.outcome.value, message=check.reason)
            worse = f"\nGot worse: {', '.join(check.worse_cases)}" if check.worse_cases else ""
            stop.text = check.reason + worse
    SubElement(suite, "system-out").text = str(verdict)
    indent(root)
    xml = _NOT_XML.sub("", printable(tostring(root, encoding="unicode")))
    return f'<?xml version="1.0" encoding="utf-8"?>\n{xml}\n'


def _folded(title: str, *tables: Table, shown: bool) -> str:
    opening = "<details open>" if shown else "<details>"
    body = "\n\n".join(table.markdown() for table in tables)
    return f"{opening}<summary>{title}</summary>\n\n{body}\n\n</details>"
