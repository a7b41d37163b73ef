proto_sources += files('copied_values.c', 'copy.c', 'kernels.c', 'linear.c')
