groups:
  - name: perceptd
    rules:
      - alert: PerceptdDown
        expr: up{job="perceptd"} == 0
        for: 1m
        annotations:
          summary: "{{ $labels.instance }} does not answer"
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
          summary: "{{ $labels.model }} does worse than a constant answer would"
      - alert: PerceptdBehindItsStream
        expr: perceptd_stream_silence_seconds > 60 or perceptd_stream_lag_messages > 100000
        for: 5m
        annotations:
          summary: "{{ $labels.instance }} is not keeping up with the stream {{ $labels.stream }}"
