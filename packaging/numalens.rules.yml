groups:
  - name: numalens
    rules:
      - alert: NumalensProblem
        # Findings about a process end when it does, so they raise no alert.
        expr: numalens_finding{severity="problem", subject!~"pid:.*"} == 1
        for: 30m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.instance }} has the problem {{ $labels.id }} ({{ $labels.subject }}); run numalens on that host for details"
      - alert: NumalensInconclusive
        # Such a host raises no NumalensProblem for the faults that it cannot be checked for.
        expr: numalens_verdict{verdict="inconclusive", scope=""} == 1
        for: 2h
        labels:
          severity: info
        annotations:
          summary: "Too little can be checked on {{ $labels.instance }} for an all-clear; run numalens on that host to see why"
      - alert: NumalensMemoryLost
        expr: numalens_node_memory_bytes < 0.9 * max_over_time(numalens_node_memory_bytes[7d])
        labels:
          severity: warning
        annotations:
          summary: "Node {{ $labels.node }} of {{ $labels.instance }} has lost over 10 % of its memory in the last 7 days"
      - alert: NumalensStale
        expr: time() - numalens_snapshot_timestamp_seconds > 2 * 3600
        labels:
          severity: info
        annotations:
          summary: "The findings of {{ $labels.instance }} are over 2 hours old; check numalens-metrics.timer"
