base = declare_dependency(
  link_with: static_library(
    'base',
    files(
      'base/buffer.c',
      'base/date.c',
      'base/dict.c',
      'base/fault.c',
      'base/hash_table.c',
      'base/number.c',
      'base/sort.c',
      'base/text.c',
      'base/unicode.c',
    ),
    include_directories: root,
    dependencies: [utf8proc, xxhash],
  ),
  include_directories: root,
  dependencies: [libm, utf8proc],
)

# Each scorer is a folder in scoring/. One that builds on another comes before it.
scorers = [
  'trees',
  'linear',
]
# Each task is a folder in tasks/, and another in daemon/tasks/. The first is the default.
tasks = [
  'classify',
  'regress',
  'choose',
]

# C gets each list as a macro that applies another to every name.
each_scorer = '-DEACH_SCORER(X)=X(' + ')X('.join(scorers) + ')'
each_task = '-DEACH_TASK(X)=X(' + ')X('.join(tasks) + ')'

proto_sources = []
foreach name : scorers
  subdir('scoring' / name)
endforeach
foreach name : tasks
  subdir('tasks' / name)
endforeach

vector_kernels = []
if host_machine.cpu_family() == 'x86_64'
  vector_kernels = static_library('avx2', 'scoring/linear/kernels_avx2.c', c_args: '-mavx2', include_directories: root)
endif

proto = declare_dependency(
  link_with: static_library(
    'proto',
    proto_sources,
    files(
      'examples/array_checks.c',
      'examples/batch.c',
      'examples/classes.c',
      'examples/columns.c',
      'examples/common_settings.c',
      'examples/label.c',
      'examples/packed.c',
      'examples/read.c',
      'examples/read_offers.c',
      'features/actions.c',
      'features/cells.c',
      'features/crosses.c',
      'features/entries.c',
      'features/features.c',
      'features/fields.c',
      'features/rows.c',
      'features/settings.c',
      'features/tokeniser.c',
      'features/usual.c',
      'features/words.c',
      'roles/absent.c',
      'roles/roles.c',
      'scoring/decision.c',
      'scoring/explain.c',
      'scoring/policy/crossing.c',
      'scoring/policy/off_policy.c',
      'scoring/policy/policy.c',
      'scoring/scorers.c',
      'tasks/forms.c',
      'tasks/mirror.c',
      'tasks/predict.c',
      'wire/address.c',
      'wire/guard.c',
      'wire/numbers.c',
      'wire/pack.c',
      'wire/peek.c',
      'wire/setting.c',
      'wire/unpack.c',
    ),
    c_args: [each_scorer, each_task],
    link_with: vector_kernels,
    dependencies: [base, msgpack, xxhash],
  ),
  dependencies: [base, msgpack, xxhash],
)

# Apart from the rest, so that only what opens sockets links ZeroMQ, and only what has tokens links Nettle.
curve = declare_dependency(
  link_with: static_library('curve', 'curve/key.c', dependencies: [base, zmq]),
  dependencies: [base, zmq],
)
tokens = declare_dependency(
  link_with: static_library('tokens', 'curve/token.c', dependencies: [base, nettle]),
  dependencies: [base, nettle],
)
