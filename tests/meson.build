cmocka = dependency('cmocka', required: get_option('tests'))
pytest = find_program('pytest-3', 'pytest', required: get_option('tests'))
caller = static_library('caller', 'unit/caller.c', dependencies: replication)
sanitizer = get_option('b_sanitize')

if cmocka.found()
  support = static_library('support', 'unit/support.c', dependencies: [models, cmocka, jansson])
  wrapped = {
    'allocation': '-Wl,--wrap=malloc,--wrap=calloc,--wrap=realloc,--wrap=aligned_alloc',
    'engine': '-Wl,--wrap=feedback_advance,--wrap=engine_model_name',
  }
  foreach name : [
    'allocation', 'cgroups', 'client', 'engine', 'features', 'kernels', 'log', 'models', 'numbers', 'slices', 'wire',
  ]
    program = executable(
      'test_' + name,
      'unit/test_@0@.c'.format(name),
      dependencies: [server, input, cmocka],
      link_with: [support, caller],
      c_args: '-DPERCEPTD="@0@"'.format(perceptd.full_path()),
      link_args: wrapped.get(name, []),
    )
    test(name, program, depends: perceptd, suite: 'unit', timeout: 300)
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
  test(name, program, args: meson.current_source_dir() / 'fuzz/corpus' / name, suite: 'corpus', timeout: 300)
endforeach

# These are loaded into programs that may not have the sanitizers' runtime.
helpers = []
foreach name, folder : {'faults': 'support', 'plain': 'reference'}
  helpers += shared_module(name, 'system' / folder / name + '.c', dependencies: libm, override_options: 'b_sanitize=none')
endforeach

foreach name : ['driver', 'probe']
  executable(name, 'bench/@0@.c'.format(name), dependencies: [models, percept, zmq])
endforeach
foreach name : ['client', 'replica']
  executable('example_' + name, '../docs/examples/@0@.c'.format(name), dependencies: percept)
endforeach

system = meson.current_source_dir() / 'system'
runs = {'system': [system]}
if sanitizer == 'thread'
  # Under ThreadSanitizer the whole suite would take too long. "system" is then the tests that put the daemon under
  # load. The bridge's TLS is left out: libnats uses one connection from two threads, which is reported inside OpenSSL.
  loading = ['-k', 'not with_tls', system / 'engine']
  foreach name : [
    'models/test_alarms', 'models/test_held_labels', 'models/test_keys', 'models/test_shadows', 'models/test_undo',
    'replication/test_cluster', 'replication/test_publishing', 'server/test_http', 'server/test_patterns',
    'storage/test_crashes', 'storage/test_erasure', 'storage/test_full_disk', 'storage/test_log', 'storage/test_storage',
  ]
    loading += system / name + '.py'
  endforeach
  # These few of them put the loop, the workers, the writer and the publisher to work together. In the first,
  # [3-2] is the case with three kills and two threads.
  brief = [
    system / 'engine/test_order.py::test_a_pipelined_mix_gives_the_answers_and_exports_of_one_request_at_a_time[3-2]',
    system / 'storage/test_log.py::test_kills_inside_checkpoints_lose_nothing',
    system / 'engine/test_long_work.py::test_others_are_answered_and_committed_during_a_long_learn',
    system / 'replication/test_publishing.py::test_a_large_model_is_published_as_it_stood_at_one_version',
    system / 'models/test_shadows.py::test_promotions_under_load_with_kills_lose_no_example_and_no_key',
  ]
  runs = {'system': loading, 'brief': brief}
endif

if pytest.found()
  foreach name, selection : runs
    test(
      name,
      pytest,
      args: ['-q', '-ra', '-n', '4', selection],
      env: {'PERCEPT_BUILD': meson.project_build_root(), 'PERCEPT_SANITIZER': sanitizer},
      depends: [perceptd, percept_command, helpers, manuals],
      suite: 'system',
      is_parallel: false,
      timeout: 1800,
    )
  endforeach
endif
