"""The jobs that people and sensors launch."""

import dagster as dg

from rag_eval_pipeline.orchestration import keys

_select = dg.AssetSelection.assets
_TO_VERDICT = _select(keys.CORPUS_SNAPSHOT, keys.EVAL_RESULTS, keys.BASELINE, keys.VERDICT)

evaluate = dg.define_asset_job(
    "evaluate", _TO_VERDICT, description="Snapshot the corpus, and gate one config on it."
)
release = dg.define_asset_job(
    "release",
    _TO_VERDICT | _select(keys.DEPLOYMENT),
    description="Gate one config, and deploy it if it passes.",
)
promote = dg.define_asset_job(
    "promote",
    _select(keys.BASELINE),
    config={"ops": {"baseline": {"config": {"promote": True}}}},
    description="Move a config's baseline. Replacing one needs a pass against it, or a `reason`.",
)
new_golden_version = dg.define_asset_job(
    "new_golden_version",
    _select(keys.CORPUS_SNAPSHOT, keys.CANDIDATES, keys.REVIEW_SAMPLE),
    config={"ops": {"candidates": {"config": {"generate": True}}}},
    description="Write candidates and draw a review sample. A sensor freezes once it is reviewed.",
)
freeze = dg.define_asset_job(
    "freeze",
    _select(keys.REVIEW_SAMPLE, keys.GOLDEN_VERSION),
    description="Freeze the next golden version, if its review is complete.",
)

ALL = [evaluate, release, promote, new_golden_version, freeze]
