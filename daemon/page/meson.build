chart_js = get_option('chart_js')
if not import('fs').is_file(chart_js)
  error(chart_js, 'is missing: install libjs-chart.js, or name chart.min.js of Chart.js 3 with -Dchart_js')
endif
page = files(
  'alarms.mjs',
  'api.mjs',
  'bars.mjs',
  'boundary.mjs',
  'charts.mjs',
  'classes.mjs',
  'comparison.mjs',
  'confusion.mjs',
  'contour.mjs',
  'curves.mjs',
  'decisions.mjs',
  'dom.mjs',
  'example.mjs',
  'feed.mjs',
  'fields.mjs',
  'figures.mjs',
  'format.mjs',
  'icon.svg',
  'index.html',
  'learned.mjs',
  'main.mjs',
  'model.mjs',
  'models.mjs',
  'outcome.mjs',
  'picker.mjs',
  'points.mjs',
  'rollback.mjs',
  'settings.mjs',
  'shadows.mjs',
  'style.css',
  'trial.mjs',
  'verdict.mjs',
)
page += configure_file(input: chart_js, output: 'chart.js', copy: true)
