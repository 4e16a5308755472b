# `dagster dev` in this folder shows the example project.
load_from:
  - python_file:
      relative_path: data/definitions.py
      location_name: example
