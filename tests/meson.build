cmocka = dependency('cmocka', required: get_option('tests'))
pytest = find_program('pytest-3', 'pytest', required: get_option('tests'))
caller = static_library('caller', 'unit/caller.c', dependencies: replication)
sanitizer = get_option('b_sanitize')

if cmocka.found()
  support = static_library('support', 'unit/support.c', dependencies: [models, cmocka, jansson])
  wrapped = {
    'allocation': '-Wl,--wrap=malloc,--wrap=calloc,--wrap=realloc,--wrap=aligned_alloc',
    'engine': '-Wl,--wrap=feedback_expire,--wrap=engine_model_name',
  }
  foreach name : ['allocation', 'client', 'engine', 'features', 'kernels', 'log', 'models', 'numbers', 'slices', 'wire']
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

foreach name : ['engine', 'export', 'log', 'record', 'request', 'snapshot', 'text']
  program = executable(
    'fuzz_' + name,
    ['fuzz/@0@.c'.format(name)] + (get_option('fuzz') ? [] : ['fuzz/replay.c']),
    dependencies: [replication, input, curve, zmq],
    link_with: caller,
    objects: name == 'snapshot' ? libpercept.extract_all_objects(recursive: false) : [],
    link_args: get_option('fuzz') ? ['-fsanitize=fuzzer'] : [],
  )
  test(name, program, args: meson.current_source_dir() / 'fuzz/corpus' / name, suite: 'corpus', timeout: 300)
endforeach

# These are loaded into programs that may not have the sanitizers' runtime.
helpers = []
foreach name : ['faults', 'plain']
  helpers += shared_module(name, 'system/@0@.c'.format(name), dependencies: libm, override_options: 'b_sanitize=none')
endforeach

foreach name : ['driver', 'probe']
  executable(name, 'bench/@0@.c'.format(name), dependencies: [models, percept, zmq])
endforeach
foreach name : ['client', 'replica']
  executable('example_' + name, '../docs/examples/@0@.c'.format(name), dependencies: percept)
endforeach

# Under ThreadSanitizer the whole suite would take too long, so it runs the tests that load the daemon.
system_tests = [meson.current_source_dir() / 'system']
if sanitizer == 'thread'
  # The bridge's TLS is left out: libnats uses one connection from two threads, which is reported inside OpenSSL.
  system_tests = ['-k', 'not with_tls']
  foreach name : ['order', 'cluster', 'crashes', 'keys', 'log', 'long_work', 'memory', 'pressure', 'publishing', 'storage']
    system_tests += meson.current_source_dir() / 'system/test_@0@.py'.format(name)
  endforeach
endif

if pytest.found()
  test(
    'system',
    pytest,
    args: ['-q', '-ra', '-n', '4', '-p', 'no:cacheprovider', system_tests],
    env: {'PERCEPT_BUILD': meson.project_build_root(), 'PERCEPT_SANITIZER': sanitizer},
    depends: [perceptd, percept_command, helpers, manuals],
    suite: 'system',
    is_parallel: false,
    timeout: 1800,
  )
endif
