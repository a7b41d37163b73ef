proto_sources += files('values.c')
