"""People who review a shop's cases: as the page does, in sheets, and on branches."""

import csv
import subprocess

from rag_eval_pipeline.golden import reviewing
from rag_eval_pipeline.golden.versions import latest_version


def revision(shop, case_id):
    return reviewing.View.at(shop.engine().draft(), case_id).revision


def accept(shop, case_id, by="Ann", seen=None, **edit):
    return shop.engine().review(lambda draft: reviewing.decide(draft, case_id, by, edit, seen))


def reject(shop, case_id, by="Ann", seen=None):
    return shop.engine().review(lambda draft: reviewing.decide(draft, case_id, by, None, seen))


def undo(shop, by="Ann"):
    return shop.engine().review(lambda draft: reviewing.undo(draft, by))


def export_sheet(shop):
    """The rows, by case id."""
    (path := shop.root.parent / "exported.csv").unlink(missing_ok=True)
    shop.project.export_review(path)
    with path.open(encoding="utf-8-sig", newline="") as file:
        return {row["id"]: row for row in csv.DictReader(file)}


def import_sheet(shop, rows, by="Bob", name="sheet.csv"):
    with (path := shop.root.parent / name).open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, next(iter(rows.values())))
        writer.writeheader()
        writer.writerows(rows.values())
    return shop.project.import_review(path, reviewer=by)


def merge(shop, *source):
    """Pull a branch, and give whether git could do that alone."""
    shop.commit()
    try:
        shop.git("pull", "--quiet", "--no-rebase", "--no-edit", *source)
    except subprocess.CalledProcessError:
        return False
    return True


def frozen_cases(shop):
    return {case.id: case for case in latest_version(shop.engine().workspace).cases}
