CREATE TABLE compared_baselines (baseline_id TEXT PRIMARY KEY, record JSON NOT NULL);
COMMENT ON TABLE compared_baselines IS 'A baseline as a gate used it: perhaps from a git ref, or scored again by a newer judge.';

CREATE TABLE comparisons (run_id TEXT PRIMARY KEY, baseline_id TEXT NOT NULL);
COMMENT ON TABLE comparisons IS 'Which of the compared baselines the last verdict on a run was held against.';
