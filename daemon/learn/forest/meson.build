learn_sources += files(
  'classes.c',
  'explain.c',
  'growth.c',
  'inputs.c',
  'learning.c',
  'predictor.c',
  'record.c',
  'renewal.c',
  'splitting.c',
  'stacking.c',
  'window.c',
)
