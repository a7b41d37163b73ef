proto_sources += files('choice.c')
