task_sources += files(
  'interval.c',
  'task.c',
  'report.c',
  'targets.c',
  'train.c',
)
