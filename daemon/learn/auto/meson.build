learn_sources += files('auto.c', 'merging.c', 'observing.c', 'serving.c')
learn_sources += files('../ensemble/chooser.c', '../ensemble/ensemble.c', '../ensemble/regressor.c')

processors = {'portable': []}
if host_machine.cpu_family() == 'x86_64'
  processors += {'avx2': ['-mavx2'], 'avx512': ['-mavx512vl', '-mavx512dq']}
endif
foreach processor, flags : processors
  learn_libraries += static_library(
    'auto_' + processor,
    'kernels.c',
    c_args: [flags, '-DKERNELS=auto_kernels_' + processor],
    dependencies: [daemon_base, proto],
  )
endforeach
