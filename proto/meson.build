base = declare_dependency(
  link_with: static_library(
    'base',
    files(
      'base/buffer.c',
      'base/date.c',
      'base/dict.c',
      'base/fault.c',
      'base/number.c',
      'base/sort.c',
      'base/text.c',
      'base/unicode.c',
    ),
    include_directories: root,
    dependencies: utf8proc,
  ),
  include_directories: root,
  dependencies: [libm, utf8proc],
)

vector_kernels = []
if host_machine.cpu_family() == 'x86_64'
  vector_kernels = static_library('avx2', 'scoring/kernels_avx2.c', c_args: '-mavx2', include_directories: root)
endif

proto = declare_dependency(
  link_with: static_library(
    'proto',
    files(
      'features/absent.c',
      'features/bands.c',
      'features/cells.c',
      'features/crosses.c',
      'features/features.c',
      'features/fields.c',
      'features/roles.c',
      'features/settings.c',
      'features/tokeniser.c',
      'features/words.c',
      'scoring/copied_trees.c',
      'scoring/copied_values.c',
      'scoring/crossing.c',
      'scoring/decision.c',
      'scoring/explain.c',
      'scoring/kernels.c',
      'scoring/mirror.c',
      'scoring/off_policy.c',
      'scoring/policy.c',
      'scoring/scorer.c',
      'scoring/trees.c',
      'scoring/values.c',
      'scoring/verdict.c',
      'wire/address.c',
      'examples/batch.c',
      'examples/classes.c',
      'examples/columns.c',
      'wire/guard.c',
      'examples/common_settings.c',
      'examples/label.c',
      'examples/offers.c',
      'wire/numbers.c',
      'wire/pack.c',
      'examples/packed.c',
      'examples/survey.c',
      'wire/peek.c',
      'wire/setting.c',
      'wire/unpack.c',
    ),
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
