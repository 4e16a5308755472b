"""The keys of the assets."""

from dagster import AssetKey

CORPUS_SNAPSHOT = AssetKey("corpus_snapshot")
CANDIDATES = AssetKey("candidates")
REVIEW_SAMPLE = AssetKey("review_sample")
GOLDEN_VERSION = AssetKey("golden_version")
EVAL_RESULTS = AssetKey("eval_results")
BASELINE = AssetKey("baseline")
VERDICT = AssetKey("verdict")
DEPLOYMENT = AssetKey("deployment")
