"""Measurements of judges in the store."""

from rag_eval_pipeline.domain.calibration import Calibration
from rag_eval_pipeline.store.database import Store, utc


def record_calibration(store: Store, calibration: Calibration) -> None:
    judge, at, labels = calibration.fingerprint, utc(calibration.at), calibration.labels
    figures = calibration.n, calibration.auc
    store.add("calibrations", judge, at, labels, *figures, calibration.model_dump_json())
