learn = declare_dependency(
  link_with: static_library(
    'learn',
    files(
      'learn/average.c',
      'learn/changes.c',
      'learn/learners.c',
      'learn/lookup.c',
      'learn/pages.c',
      'learn/pegasos.c',
      'learn/perceptron.c',
      'learn/place.c',
      'learn/scaled.c',
      'learn/table.c',
    ),
    dependencies: proto,
  ),
  dependencies: proto,
)

models = declare_dependency(
  link_with: static_library(
    'models',
    files(
      'models/classes.c',
      'models/explain.c',
      'models/export.c',
      'models/feed.c',
      'models/model.c',
      'models/points.c',
      'models/predict.c',
      'models/producers.c',
      'models/record.c',
      'models/replay.c',
      'models/settings.c',
      'models/snapshot.c',
      'models/train.c',
    ),
    dependencies: learn,
  ),
  dependencies: learn,
)

store = declare_dependency(
  link_with: static_library(
    'store',
    files(
      'store/database.c',
      'store/folder.c',
      'store/open.c',
      'store/read.c',
      'store/write.c',
    ),
    dependencies: [base, sqlite, xxhash],
  ),
  dependencies: [base, sqlite, xxhash],
)

perceptd = executable(
  'perceptd',
  files(
    'server/catalog.c',
    'server/dispatch.c',
    'server/intake.c',
    'server/jobs.c',
    'server/journal.c',
    'server/log.c',
    'server/loop.c',
    'server/main.c',
    'server/op_examples.c',
    'server/op_models.c',
    'server/op_points.c',
    'server/op_transfers.c',
    'server/options.c',
    'server/publisher.c',
    'server/recover.c',
    'server/replies.c',
    'server/server.c',
    'server/sockets.c',
    'server/subscriptions.c',
    'server/writer.c',
  ),
  dependencies: [models, store, libuv, threads, zmq],
  install: true,
)
