"""Measurements of judges in the store."""

from rag_eval_pipeline.domain.calibration import Calibration
from rag_eval_pipeline.store.database import Store, utc


def record_calibration(store: Store, calibration: Calibration) -> None:
    with store.transaction() as db:
        db.execute(
            "INSERT INTO calibrations VALUES (?, ?, ?, ?, ?, ?)",
            [
                calibration.fingerprint,
                utc(calibration.at),
                calibration.labels,
                calibration.n,
                calibration.auc,
                calibration.model_dump_json(),
            ],
        )
