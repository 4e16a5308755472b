import pytest
from rich.console import Console

from rag_eval_pipeline.domain.verdicts import COLUMNS
from rag_eval_pipeline.report.table import Table

ROW = "context_precision|0.840|0.706|-0.133|-0.229 to -0.037|0.025, min 0.780|0.126|inconclusive"


@pytest.mark.parametrize(("width", "left_out"), [(120, set()), (80, {"0.126"})])
def test_no_name_or_figure_is_broken_in_a_narrow_terminal(width, left_out):
    console = Console(width=width, record=True)
    console.print(Table(COLUMNS, [ROW.split("|")]))
    assert {*ROW.replace("|", " ").split()} - {*console.export_text().split()} == left_out
