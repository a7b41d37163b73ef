proto_sources += files('copy.c', 'trees.c')
