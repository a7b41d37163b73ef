learn_sources += files(
  'arow.c',
  'average.c',
  'columns.c',
  'ftrl.c',
  'logistic.c',
  'merging.c',
  'one_against_rest.c',
  'pa.c',
  'pegasos.c',
  'perceptron.c',
  'serving.c',
  'training.c',
)
