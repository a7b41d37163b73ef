task_sources += files(
  'interval.c',
  'regress.c',
  'report.c',
  'targets.c',
  'train.c',
)
