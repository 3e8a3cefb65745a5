# Gives KEDA the topic prefix and the number of partitions that the including overlay has set.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
replacements:
  - source: {kind: ConfigMap, name: settings, fieldPath: data.CHARTLINE_TOPIC_PREFIX}
    targets:
      - select: {kind: ScaledObject}
        fieldPaths: [spec.triggers.0.metadata.topic, spec.triggers.0.metadata.consumerGroup]
        options: {delimiter: ".", index: 0}
  - source: {kind: ConfigMap, name: settings, fieldPath: data.CHARTLINE_PARTITIONS}
    targets:
      - select: {kind: ScaledObject}
        fieldPaths: [spec.maxReplicaCount]
