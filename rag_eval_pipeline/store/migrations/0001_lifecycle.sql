CREATE TABLE documents (digest TEXT NOT NULL, title TEXT NOT NULL, text TEXT NOT NULL);
COMMENT ON TABLE documents IS 'The content of a document, stored once however many snapshots hold it.';

CREATE TABLE snapshot_documents (snapshot_id TEXT NOT NULL, doc_id TEXT NOT NULL, digest TEXT NOT NULL);
COMMENT ON TABLE snapshot_documents IS 'One document of one snapshot.';

CREATE TABLE snapshots (
    snapshot_id TEXT NOT NULL, taken_at TIMESTAMP NOT NULL, documents INTEGER NOT NULL,
    git_commit TEXT, record JSON NOT NULL
);
COMMENT ON TABLE snapshots IS 'One change of the corpus. A corpus that returns to an earlier state repeats its id.';

CREATE TABLE golden_versions (
    golden_hash TEXT NOT NULL, name TEXT NOT NULL, frozen_at TIMESTAMP NOT NULL,
    provisional BOOLEAN NOT NULL, record JSON NOT NULL
);
COMMENT ON TABLE golden_versions IS 'A copy of the manifest of one golden version.';

CREATE TABLE cases (
    golden_hash TEXT NOT NULL, case_id TEXT NOT NULL, type TEXT NOT NULL, question TEXT NOT NULL,
    reference TEXT, human_verified BOOLEAN NOT NULL, record JSON NOT NULL
);
COMMENT ON TABLE cases IS 'One case of one golden version.';

CREATE TABLE runs (
    run_id TEXT PRIMARY KEY, config TEXT NOT NULL, created_at TIMESTAMP NOT NULL, scope TEXT NOT NULL,
    golden_hash TEXT NOT NULL, snapshot_id TEXT NOT NULL, fingerprint TEXT NOT NULL, record JSON NOT NULL
);
COMMENT ON TABLE runs IS 'One evaluation of one config.';

CREATE TABLE results (
    run_id TEXT NOT NULL, position INTEGER NOT NULL, case_id TEXT NOT NULL, type TEXT NOT NULL,
    weight DOUBLE NOT NULL, answer TEXT, error TEXT, record JSON NOT NULL
);
COMMENT ON TABLE results IS 'One case in one run: the reply, where its evidence ranked, and the claims behind its scores.';

CREATE TABLE scores (
    run_id TEXT NOT NULL, case_id TEXT NOT NULL, metric TEXT NOT NULL, status TEXT NOT NULL,
    value DOUBLE CHECK (isfinite(value))
);
COMMENT ON TABLE scores IS 'One metric on one case in one run. The status says why a value is NULL.';

CREATE TABLE verdicts (
    run_id TEXT NOT NULL, config TEXT NOT NULL, decided_at TIMESTAMP NOT NULL, verdict TEXT NOT NULL,
    reason TEXT NOT NULL, record JSON NOT NULL
);
COMMENT ON TABLE verdicts IS 'One comparison of a run with a baseline. The record holds its checks.';

CREATE TABLE promotions (
    run_id TEXT NOT NULL, config TEXT NOT NULL, promoted_at TIMESTAMP NOT NULL,
    promoted_by TEXT NOT NULL, reason TEXT
);
COMMENT ON TABLE promotions IS 'One run becoming the baseline of its config.';

CREATE TABLE releases (
    run_id TEXT, config TEXT NOT NULL, deployed_at TIMESTAMP NOT NULL, override TEXT, record JSON NOT NULL
);
COMMENT ON TABLE releases IS 'One deploy. An override holds the reason why the gate was set aside.';
