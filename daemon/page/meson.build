chart_js = get_option('chart_js')
if not import('fs').is_file(chart_js)
  error(chart_js, 'is missing: install libjs-chart.js, or name chart.min.js of Chart.js 3 with -Dchart_js')
endif
page = files(
  'api.mjs',
  'boundary.mjs',
  'charts.mjs',
  'confusion.mjs',
  'contour.mjs',
  'curves.mjs',
  'dom.mjs',
  'example.mjs',
  'feed.mjs',
  'figures.mjs',
  'format.mjs',
  'icon.svg',
  'index.html',
  'main.mjs',
  'model.mjs',
  'models.mjs',
  'points.mjs',
  'settings.mjs',
  'style.css',
  'trial.mjs',
  'verdict.mjs',
)
page += configure_file(input: chart_js, output: 'chart.js', copy: true)
