learn_sources += files(
  'classes.c',
  'explain.c',
  'forest.c',
  'growth.c',
  'inputs.c',
  'predictor.c',
  'record.c',
  'renewal.c',
  'splitting.c',
  'stacking.c',
  'window.c',
)
