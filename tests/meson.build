# The unit tests and the fuzzers' corpora. Each is in the suite of the build in which ./dev test runs it. ./dev runs
# the system tests itself, with pytest.
cmocka = dependency('cmocka', required: get_option('tests'))
caller = static_library('caller', 'unit/caller.c', dependencies: replication)
# What ./dev test needs of each sanitizer's build. It makes all of the release build.
needed = {'sanitized': [perceptd, percept_command] + (nats.found() ? [percept_nats] : []), 'threads': [perceptd]}

if cmocka.found()
  support = static_library('support', 'unit/support.c', dependencies: [models, cmocka, jansson])
  wrapped = {
    'allocation': '-Wl,--wrap=malloc,--wrap=calloc,--wrap=realloc,--wrap=aligned_alloc',
    'engine': '-Wl,--wrap=feedback_advance,--wrap=engine_model_name',
  }
  # These check two things that no one build can show: memory and threads, or memory and the bits of optimised code.
  builds = {'client': ['sanitized', 'threads'], 'engine': ['sanitized', 'threads'], 'kernels': ['sanitized', 'release']}
  builds += {'long_streams': ['release']} # too slow under a sanitizer
  foreach name : [
    'allocation', 'cgroups', 'client', 'engine', 'features', 'kernels', 'log', 'long_streams', 'models', 'numbers',
    'predictors', 'slices', 'wire',
  ]
    program = executable(
      'test_' + name,
      'unit/test_@0@.c'.format(name),
      dependencies: [server, input, cmocka],
      link_with: [support, caller],
      c_args: '-DPERCEPTD="@0@"'.format(perceptd.full_path()),
      link_args: wrapped.get(name, []),
    )
    suites = builds.get(name, ['sanitized'])
    test(name, program, depends: perceptd, suite: suites, timeout: 300)
    foreach build, programs : needed
      needed += {build: programs + (build in suites ? [program] : [])}
    endforeach
  endforeach
endif

foreach name : ['engine', 'export', 'http', 'keys', 'log', 'record', 'request', 'snapshot', 'text']
  program = executable(
    'fuzz_' + name,
    ['fuzz/@0@.c'.format(name)] + (get_option('fuzz') ? [] : ['fuzz/replay.c']),
    dependencies: [server, input],
    link_with: caller,
    objects: name == 'snapshot' ? libpercept.extract_all_objects(recursive: false) : [],
    link_args: get_option('fuzz') ? ['-fsanitize=fuzzer'] : [],
  )
  corpus = meson.current_source_dir() / 'fuzz/corpus' / name
  suites = name == 'engine' ? ['sanitized', 'threads'] : ['sanitized']
  test('corpus_' + name, program, args: corpus, suite: suites, timeout: 300)
  foreach suite : suites
    needed += {suite: needed[suite] + program}
  endforeach
endforeach

foreach build, programs : needed
  alias_target('for-' + build, programs)
endforeach

# The system tests load these two from the release build, whichever build they test.
shared_module('faults', 'system/support/faults.c')
shared_module('plain', 'system/reference/plain.c', dependencies: libm)

foreach name : ['driver', 'probe']
  executable(name, 'bench/@0@.c'.format(name), dependencies: [models, percept, zmq])
endforeach
foreach name : ['client', 'replica']
  executable('example_' + name, '../docs/examples/@0@.c'.format(name), dependencies: percept)
endforeach
