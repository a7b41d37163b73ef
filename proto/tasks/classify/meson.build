proto_sources += files('verdict.c')
