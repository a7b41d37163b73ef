# PerceptdDown expects Prometheus to scrape the daemon under job="perceptd".
groups:
  - name: perceptd
    rules:
      - alert: PerceptdDown
        expr: up{job="perceptd"} == 0
        for: 1m
        annotations:
          summary: "{{ $labels.instance }} does not answer"
      - alert: PerceptdDiskFull
        expr: perceptd_disk_full == 1
        annotations:
          summary: "{{ $labels.instance }} refuses writes until its disk has room"
      - alert: PerceptdModelsHidden
        expr: perceptd_hidden_models > 0
        for: 5m
        annotations:
          summary: "No rule about models can fire for {{ $labels.instance }}; give Prometheus a token that may read"
      - alert: PerceptdMemoryNearlyFull
        expr: perceptd_memory_bytes / perceptd_memory_limit_bytes > 0.9
        for: 5m
        annotations:
          summary: "The models on {{ $labels.instance }} will soon be unable to grow"
      - alert: PerceptdRefusingMessages
        expr: rate(perceptd_refusals_total{code!="unknown_model"}[5m]) > 0
        for: 15m
        annotations:
          summary: "{{ $labels.instance }} keeps refusing messages with {{ $labels.code }}"
      - alert: PerceptdSlowCommits
        expr: histogram_quantile(0.99, rate(perceptd_commit_seconds_bucket[5m])) > 0.5
        for: 10m
        annotations:
          summary: "The disk of {{ $labels.instance }} is holding up acknowledgements"
      - alert: PerceptdModelWorseThanBaseline
        expr: perceptd_model_worse_than_baseline == 1 and rate(perceptd_model_examples_total[15m]) > 0
        for: 30m
        annotations:
          summary: "{{ $labels.model }} does no better than a constant answer would"
      - alert: PerceptdFieldBroken
        expr: perceptd_model_alarm{field!=""} == 1
        for: 2m
        annotations:
          summary: "The field {{ $labels.field }} of {{ $labels.model }} has the alarm {{ $labels.kind }}; see percept stats"
      - alert: PerceptdErrorRose
        expr: perceptd_model_alarm{kind="error"} == 1
        annotations:
          summary: "The error of {{ $labels.model }} has risen; percept stats names a restore point"
      - alert: PerceptdKeysRefused
        expr: perceptd_model_alarm{kind="keys"} == 1
        annotations:
          summary: "{{ $labels.model }} has no room for more waiting keys; raise max-memory or lower key_seconds"
      - alert: PerceptdBriefAlarm
        expr: increase(perceptd_model_alarms_total[15m]) > 0 unless on (instance, model) max_over_time(perceptd_model_alarm[15m])
        annotations:
          summary: "{{ $labels.model }} had an alarm that ended between two scrapes; the daemon's log has its words"
      - alert: PerceptdPrecisionOutOfReach
        expr: perceptd_model_threshold == 1 or perceptd_model_abstain_below == 1
        for: 30m
        annotations:
          summary: "{{ $labels.model }} cannot hold its min_precision, and so flags or answers nothing"
      - alert: PerceptdShadowIsBetter
        expr: perceptd_shadow_difference_upper < 0
        for: 1h
        annotations:
          summary: "The shadow {{ $labels.model }} does better than the model that it shadows"
      - alert: PerceptdBehindItsStream
        expr: perceptd_stream_silence_seconds > 60 or perceptd_stream_lag_messages > 100000
        for: 5m
        annotations:
          summary: "{{ $labels.instance }} is not keeping up with the stream {{ $labels.stream }}"
