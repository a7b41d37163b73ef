task_sources += files(
  'centring.c',
  'choose.c',
  'report.c',
  'reward_scale.c',
  'train.c',
)
