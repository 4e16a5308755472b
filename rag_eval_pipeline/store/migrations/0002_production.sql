CREATE TABLE traces (
    trace_id TEXT NOT NULL, time TIMESTAMP NOT NULL, source TEXT NOT NULL, corpus_version TEXT,
    question TEXT NOT NULL, refused BOOLEAN, cost_usd DOUBLE,
    latency_ms STRUCT(stage TEXT, ms DOUBLE)[] NOT NULL, draw DOUBLE NOT NULL, digest TEXT NOT NULL,
    added_at TIMESTAMP NOT NULL, updated_at TIMESTAMP NOT NULL, record JSON NOT NULL
);
COMMENT ON TABLE traces IS 'One live question and its reply. `refused` is NULL without an answer. `draw`, a hash of the id in [0, 1), decides the sample.';

CREATE TABLE trace_steps (
    trace_id TEXT NOT NULL, step_id TEXT NOT NULL, kind TEXT NOT NULL,
    received_at TIMESTAMP NOT NULL, record JSON NOT NULL
);
COMMENT ON TABLE trace_steps IS 'One span, kept for a day in case more of its trace arrives.';

CREATE TABLE trace_ratings (
    trace_id TEXT NOT NULL, value DOUBLE NOT NULL, comment TEXT, rated_at TIMESTAMP,
    received_at TIMESTAMP NOT NULL
);
COMMENT ON TABLE trace_ratings IS 'One rating by a user; below 0 is bad.';

CREATE VIEW latest_ratings AS
SELECT trace_id, value AS rating, comment FROM trace_ratings
QUALIFY row_number() OVER (
    PARTITION BY trace_id ORDER BY coalesce(rated_at, received_at) DESC, rowid DESC
) = 1;
COMMENT ON VIEW latest_ratings IS 'The rating that counts for each rated trace.';

CREATE TABLE trace_scores (
    trace_id TEXT NOT NULL, metric TEXT NOT NULL, judge TEXT NOT NULL, status TEXT NOT NULL,
    value DOUBLE CHECK (isfinite(value)), attempts INTEGER NOT NULL, scored_at TIMESTAMP NOT NULL,
    record JSON NOT NULL
);
COMMENT ON TABLE trace_scores IS 'One metric on one trace, by the last judge that scored it.';

CREATE TABLE trace_pushes (
    trace_id TEXT NOT NULL, metric TEXT NOT NULL, scored_at TIMESTAMP NOT NULL, target TEXT NOT NULL,
    tried_at TIMESTAMP NOT NULL, error TEXT, retry BOOLEAN NOT NULL
);
COMMENT ON TABLE trace_pushes IS 'The last attempt to send one score to one target.';

CREATE TABLE trace_queue (trace_id TEXT NOT NULL, case_id TEXT NOT NULL, duplicate BOOLEAN NOT NULL);
COMMENT ON TABLE trace_queue IS 'A trace that became a candidate, or that repeats the question of that case.';

CREATE TABLE alerts (
    rule TEXT NOT NULL, started_at TIMESTAMP NOT NULL, ended_at TIMESTAMP, posted BOOLEAN NOT NULL,
    record JSON NOT NULL
);
COMMENT ON TABLE alerts IS 'One episode of one alert rule.';

CREATE TABLE cursors (name TEXT PRIMARY KEY, record JSON NOT NULL);
COMMENT ON TABLE cursors IS 'How far a source of traces has been read, or the alerts checked.';
