daemon_base = declare_dependency(
  link_with: static_library(
    'daemon_base',
    files(
      'base/budget.c',
      'base/discard.c',
      'base/log.c',
    ),
    dependencies: [base, threads],
  ),
  dependencies: [base, threads],
)

# Each algorithm, in the order of the help, with the folder of its predictor in learn/.
algorithms = {
  'average': 'linear',
  'perceptron': 'linear',
  'pegasos': 'linear',
  'auto': 'auto',
  'logistic': 'linear',
  'ftrl': 'linear',
  'arow': 'linear',
  'pa': 'linear',
  'forest': 'forest',
}

learn_sources = []
learn_libraries = []
each_algorithm = '-DEACH_ALGORITHM(X)='
entered = []
foreach name, folder : algorithms
  each_algorithm += 'X(@0@)'.format(name)
  if folder not in entered
    subdir('learn' / folder)
    entered += folder
  endif
endforeach

task_sources = []
foreach name : tasks
  subdir('tasks' / name)
endforeach

learn = declare_dependency(
  link_with: static_library(
    'learn',
    learn_sources,
    files(
      'learn/algorithms.c',
      'learn/moments.c',
      'table/blanks.c',
      'table/changes.c',
      'table/forgetting.c',
      'table/lookup.c',
      'table/pages.c',
      'table/positions.c',
      'table/record.c',
      'table/table.c',
    ),
    c_args: each_algorithm,
    link_with: learn_libraries,
    dependencies: [daemon_base, proto],
  ),
  dependencies: [daemon_base, proto],
)

models = declare_dependency(
  link_with: static_library(
    'models',
    task_sources,
    files(
      'migrations/keys.c',
      'migrations/records/auto_1.c',
      'migrations/records/auto_2.c',
      'migrations/records/former.c',
      'migrations/records/quality.c',
      'migrations/records/states.c',
      'migrations/settings.c',
      'migrations/store.c',
      'models/edits/annotations.c',
      'models/edits/class_edits.c',
      'models/edits/configure.c',
      'models/edits/shadowing.c',
      'models/feedback/choices.c',
      'models/feedback/feedback.c',
      'models/feedback/key_record.c',
      'models/feedback/key_rows.c',
      'models/feedback/key_table.c',
      'models/feedback/lessons.c',
      'models/feedback/patience.c',
      'models/feedback/plan.c',
      'models/feedback/remember.c',
      'models/feedback/schedule.c',
      'models/feedback/served.c',
      'models/feedback/timing.c',
      'models/health/comparison.c',
      'models/health/field.c',
      'models/health/field_words.c',
      'models/health/names.c',
      'models/health/profile.c',
      'models/health/profile_record.c',
      'models/lineage.c',
      'models/model.c',
      'models/origin.c',
      'models/producers.c',
      'models/records/change_log.c',
      'models/records/export.c',
      'models/records/learn.c',
      'models/records/logged_rows.c',
      'models/records/record.c',
      'models/records/replay.c',
      'models/records/row_codec.c',
      'models/serving/delta.c',
      'models/serving/predict.c',
      'models/serving/snapshot.c',
      'models/serving/strongest.c',
      'models/settings/merge.c',
      'models/settings/settings.c',
      'models/watching.c',
      'tasks/curve.c',
      'tasks/drift.c',
      'tasks/live_settings.c',
      'tasks/size_limit.c',
      'tasks/strengths.c',
      'tasks/sums.c',
      'tasks/tasks.c',
      'tasks/driving.c',
      'tasks/usual_values.c',
      'tasks/workspace.c',
    ),
    c_args: each_task,
    dependencies: learn,
  ),
  dependencies: learn,
)

subdir('store')
subdir('engine')
subdir('replication')
embed = find_program('server/http/embed.sh')
subdir('page')
subdir('server')

perceptd = executable(
  'perceptd',
  files('server/accept.c', 'server/main.c'),
  dependencies: server,
  install: true,
  install_dir: program_dir,
)
