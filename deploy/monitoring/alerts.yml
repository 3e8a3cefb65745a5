# docs/operations.md says what to do for each.
groups:
  - name: chartline
    rules:
      # Every replica reports every partition.
      - record: stage:chartline_lag_messages:sum
        expr: sum by (namespace, stage) (max by (namespace, stage, partition) (chartline_lag_messages))

      - alert: ChartlineStageDown
        expr: >-
          absent(chartline_ready{stage="segmentation"}) or absent(chartline_ready{stage="ner"})
          or absent(chartline_ready{stage="dct"}) or absent(chartline_ready{stage="containment"})
          or absent(chartline_ready{stage="coreference"}) or absent(chartline_ready{stage="frames"})
          or absent(chartline_ready{stage="timeline"})
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "No worker of {{ $labels.stage }} is running."

      - alert: ChartlineStageWaiting
        expr: max by (namespace, stage) (chartline_ready) == 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "Every worker of {{ $labels.stage }} is waiting for a server."

      - alert: ChartlineStageStuck
        expr: >-
          stage:chartline_lag_messages:sum > 0
          and sum by (namespace, stage) (increase(chartline_messages_total[15m])) == 0
        for: 15m
        labels: {severity: critical}
        annotations:
          summary: "{{ $value }} notes wait at {{ $labels.stage }}, which finishes none."

      - alert: ChartlineFallingBehind
        expr: stage:chartline_lag_messages:sum > 1000 and deriv(stage:chartline_lag_messages:sum[15m]) > 0
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "The queue of {{ $labels.stage }} has grown for half an hour, to {{ $value }} notes."

      # Half of the shortest retention that `topics create` allows.
      - alert: ChartlineNotesNearExpiry
        expr: >-
          sum by (namespace, stage) (rate(chartline_note_age_seconds_sum[15m]))
          / sum by (namespace, stage) (rate(chartline_note_age_seconds_count[15m])) > 3.5 * 86400
        for: 30m
        labels: {severity: critical}
        annotations:
          summary: "Notes are {{ $value | humanizeDuration }} old when {{ $labels.stage }} finishes them."

      # The second half finds a letter made before a new worker was first scraped, which no increase would show.
      - alert: ChartlineDeadLetters
        expr: >-
          sum by (namespace, stage) (increase(chartline_dead_letters_total[1h])) > 0
          or sum by (namespace, stage) (chartline_dead_letters_total unless chartline_dead_letters_total offset 1h) > 0
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.stage }} has made dead letters in the last hour."

      - alert: ChartlineWorkerRestarting
        expr: chartline_ready * 0 + ignoring (stage) group_left changes(process_start_time_seconds[30m]) >= 3
        labels: {severity: warning}
        annotations:
          summary: "A worker of {{ $labels.stage }} has restarted {{ $value }} times in half an hour."
