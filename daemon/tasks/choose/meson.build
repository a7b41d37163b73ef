task_sources += files(
  'centring.c',
  'task.c',
  'report.c',
  'reward_scale.c',
  'train.c',
)
