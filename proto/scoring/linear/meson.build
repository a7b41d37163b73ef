proto_sources += files('copy.c', 'kernels_portable.c', 'linear.c')
