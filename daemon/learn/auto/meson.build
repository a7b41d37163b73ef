learn_sources += files('auto.c', 'chooser.c', 'classifier.c', 'regressor.c')

if host_machine.cpu_family() == 'x86_64'
  learn_libraries += static_library(
    'auto_avx512',
    'avx512.c',
    c_args: ['-mavx512vl', '-mavx512dq', '-mprefer-vector-width=512'],
    dependencies: [daemon_base, proto],
  )
endif
