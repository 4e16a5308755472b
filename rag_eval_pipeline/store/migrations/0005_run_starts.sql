CREATE TABLE run_starts (run_id TEXT PRIMARY KEY, config TEXT NOT NULL, started_at TIMESTAMP NOT NULL);
COMMENT ON TABLE run_starts IS 'One evaluation beginning. One that is not in runs has failed, was interrupted, or is under way.';

INSERT INTO run_starts SELECT run_id, config, created_at FROM runs;
