"""Teaching without an environment: `label` writes a data set, and `fit` learns from one."""
