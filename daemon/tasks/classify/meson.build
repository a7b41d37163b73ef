task_sources += files(
  'task.c',
  'cutoff.c',
  'edits.c',
  'figures.c',
  'history.c',
  'quality.c',
  'report.c',
  'sample.c',
  'scatter.c',
  'train.c',
  'updates.c',
  'young.c',
)
