groups:
  - name: numalens
    rules:
      - alert: NumalensProblem
        # Those about a process come and go with it.
        expr: numalens_finding{severity="problem", subject!~"pid:.*"} == 1
        for: 30m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.id }} ({{ $labels.subject }}) on {{ $labels.instance }}; run numalens there"
      - alert: NumalensMemoryLost
        expr: numalens_node_memory_bytes < 0.9 * max_over_time(numalens_node_memory_bytes[7d])
        labels:
          severity: warning
        annotations:
          summary: "Node {{ $labels.node }} of {{ $labels.instance }} has less memory than it had"
      - alert: NumalensStale
        expr: time() - numalens_snapshot_timestamp_seconds > 2 * 3600
        labels:
          severity: info
        annotations:
          summary: "The findings of {{ $labels.instance }} are old; check numalens-metrics.timer"
