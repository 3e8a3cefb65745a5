# One replica always runs, so that a quiet stage answers at once and still reports its lag.
- {op: add, path: /spec/minReplicaCount, value: 1}
- {op: add, path: /spec/maxReplicaCount, value: 6}
- op: add
  path: /spec/advanced
  value: {horizontalPodAutoscalerConfig: {behavior: {scaleDown: {stabilizationWindowSeconds: 600}}}}
- {op: add, path: /spec/triggers/0/metadata/bootstrapServersFromEnv, value: CHARTLINE_BROKERS}
# A group with no offsets yet then has the whole topic as its lag. By default it would have almost none.
- {op: add, path: /spec/triggers/0/metadata/offsetResetPolicy, value: earliest}
- {op: add, path: /spec/triggers/0/metadata/scaleToZeroOnInvalidOffset, value: "false"}
# The protocol that KEDA speaks. Its default is older than Kafka 4 supports.
- {op: add, path: /spec/triggers/0/metadata/version, value: 2.8.0}
