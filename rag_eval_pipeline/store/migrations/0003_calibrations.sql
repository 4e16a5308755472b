CREATE TABLE calibrations (
    judge TEXT NOT NULL, measured_at TIMESTAMP NOT NULL, labels TEXT NOT NULL, replies INTEGER NOT NULL,
    auc DOUBLE, record JSON NOT NULL
);
COMMENT ON TABLE calibrations IS 'One measurement of one judge, by its fingerprint, against a file of labels.';
