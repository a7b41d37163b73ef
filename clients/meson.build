public_headers = include_directories('c')
libdir = get_option('prefix') / get_option('libdir')

library_sources = files(
  'c/batch.c',
  'c/buffer_pool.c',
  'c/choose.c',
  'c/connect.c',
  'c/encode.c',
  'c/error.c',
  'c/failover.c',
  'c/json.c',
  'c/link.c',
  'c/operations.c',
  'c/pipeline.c',
  'c/replica.c',
  'c/replica_scoring.c',
  'c/subscription.c',
  'c/transfer.c',
  'c/value.c',
)
library_needs = [proto, curve, jansson, threads, zmq]

if is_wheel
  # A wheel cannot hold the links of a versioned library. Its command line has the library's objects, and so need not
  # find it.
  libpercept = shared_module(
    'percept',
    library_sources,
    include_directories: public_headers,
    dependencies: library_needs,
    name_suffix: 'so.0',
    install: true,
    install_dir: program_dir,
  )
  percept = declare_dependency(
    link_with: static_library('percept', objects: libpercept.extract_all_objects(recursive: false)),
    include_directories: public_headers,
    dependencies: library_needs,
  )
else
  libpercept = shared_library(
    'percept',
    library_sources,
    include_directories: public_headers,
    dependencies: library_needs,
    version: meson.project_version(),
    soversion: 0,
    install: true,
  )
  percept = declare_dependency(link_with: libpercept, include_directories: public_headers)
  install_headers('c/percept/percept.h', subdir: 'percept')
  import('pkgconfig').generate(
    name: 'percept',
    description: 'The C client of perceptd, the online-learning daemon',
    # The run path lets a program start from a prefix that the loader does not search.
    libraries: ['-L${libdir}', '-lpercept'] + (get_option('prefix') == '/usr' ? [] : ['-Wl,-rpath,${libdir}']),
  )
endif

input_needs = [proto, percept, jansson, zlib, cc.find_library('csv', has_headers: 'csv.h')]
input = declare_dependency(
  link_with: static_library(
    'input',
    files(
      'cli/input/arff.c',
      'cli/input/columns.c',
      'cli/input/convert.c',
      'cli/input/decide.c',
      'cli/input/decision_line.c',
      'cli/input/decisions.c',
      'cli/input/example.c',
      'cli/input/fasttext.c',
      'cli/input/ids.c',
      'cli/input/json_text.c',
      'cli/input/jsonl.c',
      'cli/input/labels.c',
      'cli/input/layout.c',
      'cli/input/libsvm.c',
      'cli/input/lines.c',
      'cli/input/model_notes.c',
      'cli/input/open.c',
      'cli/input/reader.c',
      'cli/input/rows.c',
      'cli/input/source.c',
      'cli/input/survey.c',
      'cli/input/table.c',
      'cli/input/vw.c',
    ),
    dependencies: input_needs,
  ),
  dependencies: input_needs,
)

publisher = static_library('without_nats', 'nats/absent.c', dependencies: base)
if nats.found()
  publisher = static_library('publisher', 'nats/connection.c', 'nats/publisher.c', dependencies: [proto, nats])
endif

percept_command = executable(
  'percept',
  files(
    'cli/by_column.c',
    'cli/eval/class_report.c',
    'cli/eval/classes.c',
    'cli/eval/decisions.c',
    'cli/eval/eval.c',
    'cli/eval/numbers.c',
    'cli/eval/ranking.c',
    'cli/eval/score_sums.c',
    'cli/flags.c',
    'cli/output/notices.c',
    'cli/output/show.c',
    'cli/output/stats.c',
    'cli/output/stats_health.c',
    'cli/request.c',
    'cli/setup.c',
    'cli/sink.c',
    'cli/stream.c',
    'cli/stream_open.c',
    'cli/verbs/adjust.c',
    'cli/verbs/choose.c',
    'cli/verbs/eval.c',
    'cli/verbs/export.c',
    'cli/verbs/feedback.c',
    'cli/verbs/keygen.c',
    'cli/verbs/learn.c',
    'cli/verbs/main.c',
    'cli/verbs/manage.c',
    'cli/verbs/output_file.c',
    'cli/verbs/predict.c',
    'cli/verbs/watch.c',
  ),
  link_with: publisher,
  dependencies: [curve, input, nats, proto, tokens, zmq],
  install: true,
  install_dir: program_dir,
  install_rpath: is_wheel or get_option('prefix') == '/usr' ? '' : libdir,
)

if nats.found()
  # It holds the library's objects, since it pipes raw requests through the library's inner functions.
  percept_nats = executable(
    'percept-nats',
    files('nats/connection.c', 'nats/consumer.c', 'nats/daemon.c', 'nats/main.c', 'nats/stream.c'),
    objects: libpercept.extract_all_objects(recursive: false),
    include_directories: public_headers,
    dependencies: [proto, curve, jansson, nats, threads, zmq],
    install: true,
  )
endif
