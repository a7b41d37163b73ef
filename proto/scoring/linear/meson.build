proto_sources += files('copied_values.c', 'copy.c', 'kernels_portable.c', 'linear.c')
