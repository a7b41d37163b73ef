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

wide_learners = []
if host_machine.cpu_family() == 'x86_64'
  wide_learners = static_library(
    'wide_learners',
    'learn/auto/avx512.c',
    c_args: ['-mavx512vl', '-mavx512dq', '-mprefer-vector-width=512'],
    dependencies: [daemon_base, proto],
  )
endif

learn = declare_dependency(
  link_with: static_library(
    'learn',
    files(
      'table/blanks.c',
      'table/changes.c',
      'table/forgetting.c',
      'table/lookup.c',
      'table/pages.c',
      'table/positions.c',
      'table/table.c',
      'learn/arow.c',
      'learn/auto/auto.c',
      'learn/auto/regressor.c',
      'learn/auto/upgrade.c',
      'learn/average.c',
      'learn/forest/classes.c',
      'learn/forest/descriptor.c',
      'learn/forest/explain.c',
      'learn/forest/forest.c',
      'learn/forest/growth.c',
      'learn/forest/inputs.c',
      'learn/forest/record.c',
      'learn/forest/renewal.c',
      'learn/forest/splitting.c',
      'learn/forest/stacking.c',
      'learn/forest/window.c',
      'learn/ftrl.c',
      'learn/learners.c',
      'learn/logistic.c',
      'learn/pa.c',
      'learn/pegasos.c',
      'learn/perceptron.c',
    ),
    link_with: wide_learners,
    dependencies: [daemon_base, proto],
  ),
  dependencies: [daemon_base, proto],
)

models = declare_dependency(
  link_with: static_library(
    'models',
    files(
      'tasks/classify/classify.c',
      'tasks/classify/cutoff.c',
      'tasks/classify/edits.c',
      'tasks/classify/figures.c',
      'tasks/classify/history.c',
      'tasks/classify/quality.c',
      'tasks/classify/report.c',
      'tasks/classify/sample.c',
      'tasks/classify/train.c',
      'tasks/classify/updates.c',
      'tasks/classify/young.c',
      'tasks/curve.c',
      'tasks/drift.c',
      'tasks/estimator.c',
      'tasks/live_settings.c',
      'tasks/regress/interval.c',
      'tasks/regress/regress.c',
      'tasks/regress/report.c',
      'tasks/regress/targets.c',
      'tasks/regress/train.c',
      'tasks/scoring.c',
      'tasks/size_limit.c',
      'tasks/steps.c',
      'tasks/strengths.c',
      'tasks/sums.c',
      'tasks/workspace.c',
      'models/annotations.c',
      'models/change_log.c',
      'models/class_edits.c',
      'models/configure.c',
      'models/delta.c',
      'models/export.c',
      'models/feedback.c',
      'models/health/comparison.c',
      'models/health/field.c',
      'models/health/field_words.c',
      'models/health/names.c',
      'models/health/profile.c',
      'models/health/profile_record.c',
      'models/logged_rows.c',
      'models/model.c',
      'models/origin.c',
      'models/pending.c',
      'models/predict.c',
      'models/producers.c',
      'models/record.c',
      'models/replay.c',
      'models/scatter.c',
      'models/settings.c',
      'models/settings_merge.c',
      'models/shadowing.c',
      'models/snapshot.c',
      'models/strongest.c',
      'models/watching.c',
    ),
    dependencies: learn,
  ),
  dependencies: learn,
)

store = declare_dependency(
  link_with: static_library(
    'store',
    files(
      'store/backup.c',
      'store/buffered_wal.c',
      'store/database.c',
      'store/folder.c',
      'store/journal.c',
      'store/ledger.c',
      'store/open.c',
      'store/points.c',
      'store/read.c',
      'store/write.c',
      'store/writer.c',
    ),
    dependencies: [daemon_base, proto, sqlite],
  ),
  dependencies: [daemon_base, proto, sqlite],
)

# It has no sockets and no event loop, so that tests and the fuzzer can drive it.
engine = declare_dependency(
  link_with: static_library(
    'engine',
    files(
      'engine/alarms.c',
      'engine/call.c',
      'engine/catalog.c',
      'engine/checkpoints.c',
      'engine/commits.c',
      'engine/configuring.c',
      'engine/counting.c',
      'engine/deltas.c',
      'engine/dispatch.c',
      'engine/engine.c',
      'engine/entry.c',
      'engine/expiry.c',
      'engine/family.c',
      'engine/job.c',
      'engine/lifecycle.c',
      'engine/observing.c',
      'engine/operations.c',
      'engine/ops/examples.c',
      'engine/ops/feedback.c',
      'engine/ops/models.c',
      'engine/ops/points.c',
      'engine/ops/promote.c',
      'engine/ops/relay.c',
      'engine/ops/transfers.c',
      'engine/ops/upkeep.c',
      'engine/publishing.c',
      'engine/recording.c',
      'engine/recover.c',
      'engine/reply.c',
      'engine/scheduler.c',
      'engine/senders.c',
      'engine/shadows.c',
      'engine/summary.c',
      'engine/transfers.c',
      'engine/workers.c',
    ),
    dependencies: [models, store],
  ),
  dependencies: [models, store],
)

replication = declare_dependency(
  link_with: static_library(
    'replication',
    files(
      'replication/apply.c',
      'replication/cursors.c',
      'replication/relay.c',
      'replication/replication.c',
    ),
    dependencies: engine,
  ),
  dependencies: engine,
)

embed = find_program('server/http/embed.sh')
subdir('page')
embedded = []
foreach name, sources : {'page_assets': page, 'openapi_assets': files('server/http/schemas.json')}
  embedded += custom_target(input: sources, output: name + '.c', command: [embed, name, '@INPUT@'], capture: true)
endforeach

server_needs = [replication, curve, gnutls, inih, libuv, microhttpd, systemd, tokens, yajl, zmq]
server = declare_dependency(
  link_with: static_library(
    'server',
    embedded,
    files(
      'server/access/allow_list.c',
      'server/config.c',
      'server/http/admission.c',
      'server/http/events.c',
      'server/http/exchange.c',
      'server/http/handshakes.c',
      'server/http/http.c',
      'server/http/linger.c',
      'server/http/listener.c',
      'server/http/metrics.c',
      'server/http/openapi.c',
      'server/http/responses.c',
      'server/http/routes.c',
      'server/http/tls.c',
      'server/json/reader.c',
      'server/json/writer.c',
      'server/listen.c',
      'server/loop.c',
      'server/memory_limit.c',
      'server/notify.c',
      'server/options.c',
      'server/publish/outbox.c',
      'server/publish/publisher.c',
      'server/publish/subscriptions.c',
      'server/server.c',
      'server/zmq/gate.c',
      'server/zmq/intake.c',
      'server/zmq/replies.c',
      'server/zmq/sockets.c',
    ),
    dependencies: server_needs,
  ),
  dependencies: server_needs,
)

perceptd = executable(
  'perceptd',
  files('server/accept.c', 'server/main.c'),
  dependencies: server,
  install: true,
  install_dir: program_dir,
)
