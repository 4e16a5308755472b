"""A service that gets worse on demand, while its fingerprint stays the same."""

from testbed.shop import case

SERVICE = """
from pathlib import Path

def answer(question):
    debt = Path("failures")
    if left := int(debt.read_text()):
        debt.write_text(str(left - 1))
        return {"contexts": []}
    return {"contexts": [Path("docs", question.split()[-1][:-1] + ".md").read_text()]}
"""


def promote_moody(shop):
    """Gives a function that makes the service fail its next so many questions."""
    (shop.root / "moody.py").write_text(SERVICE)
    (failures := shop.root / "failures").write_text("0")
    shop.configure(configs={"app": {"kind": "python", "target": "moody:answer"}})
    shop.promoted([case(n) for n in range(10)])
    return lambda count: failures.write_text(str(count))
