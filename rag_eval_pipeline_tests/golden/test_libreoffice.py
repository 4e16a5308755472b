"""A sheet that LibreOffice has opened, edited and saved."""

import shutil
import subprocess
from xml.sax.saxutils import escape

import pytest

from rag_eval_pipeline_tests.support.reviewers import accept, frozen_cases
from testbed.shop import Shop, case

MACRO = """
Sub Fill(source, target)
  Dim hidden(0) As New com.sun.star.beans.PropertyValue
  hidden(0).Name = "Hidden" : hidden(0).Value = True
  book = StarDesktop.loadComponentFromURL(ConvertToURL(source), "_blank", 0, hidden())
  sheet = book.Sheets.getByIndex(0)
  For row = 1 To 3
    sheet.getCellByPosition(7, row).setString("valid")
    If sheet.getCellByPosition(1, row).getString() = "negation" Then
      sheet.getCellByPosition(7, row).setString("needs-edit")
      sheet.getCellByPosition(9, row).setString("=101 " & Chr(8364) & ", ""net"" " & Chr(20803))
      sheet.getCellByPosition(11, row).setString("yes")
    End If
  Next
  Dim kind(1) As New com.sun.star.beans.PropertyValue
  kind(0).Name = "FilterName" : kind(0).Value = "Calc MS Excel 2007 XML"
  kind(1).Name = "FilterOptions" : kind(1).Value = "44,34,76"
  book.storeToURL(ConvertToURL(target & ".xlsx"), kind())
  kind(0).Value = "Text - txt - csv (StarCalc)"
  book.storeToURL(ConvertToURL(target & ".csv"), kind())
  book.close(True)
End Sub
"""
MODULE = (
    '<script:module xmlns:script="http://openoffice.org/2000/script" script:name="Module1" '
    f'script:language="StarBasic">{escape(MACRO)}</script:module>'
)
AWKWARD = {"id": "007", "question": "=1+1? Café 多少钱", "reference": "1/2"}


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    """A project, and beside it the sheet that it exported as LibreOffice saved it."""
    if not (soffice := shutil.which("soffice")):
        pytest.skip("install LibreOffice Calc to have it edit a sheet")
    folder = tmp_path_factory.mktemp("libreoffice")
    shop = Shop(folder / "shop", size=3).configure(golden={"review_rate": 1})
    shop.add_cases([case(0) | AWKWARD, case(1) | {"type": "negation"}, case(2)])
    shop.project.export_review(folder / "review.xlsx")

    def run(argument):
        profile = f"-env:UserInstallation={(folder / 'profile').as_uri()}"
        subprocess.run(
            [soffice, profile, "--headless", "--norestore", argument], check=True, timeout=120
        )

    run("--terminate_after_init")
    (folder / "profile/user/basic/Standard/Module1.xba").write_text(MODULE)
    run(f'macro:///Standard.Module1.Fill("{folder / "review.xlsx"}","{folder / "saved"}")')
    return folder


@pytest.mark.usefixtures("unchecked_freezes")
@pytest.mark.parametrize("name", ["saved.xlsx", "saved.csv"])
def test_only_the_cells_that_were_edited_change_anything(saved, name, tmp_path):
    shop = Shop(tmp_path / "shop", size=3)
    shutil.copytree(saved / "shop/golden", shop.root / "golden")
    accept(shop, "c2", question="How much?")
    assert [shop.project.import_review(saved / name, reviewer="Bob") for _ in range(2)] == [3, 0]
    shop.project.freeze()
    cases = frozen_cases(shop)
    assert cases["007"].model_dump(include={*AWKWARD}) == AWKWARD
    assert (cases["c1"].reference, cases["c1"].must_pass) == ('=101 €, "net" 元', True)
    assert cases["c2"].question == "How much?"
