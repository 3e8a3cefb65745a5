# Not to be applied by itself: an overlay says what Triton runs on. See docs/deployment.md.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: chartline
labels:
  - pairs: {app.kubernetes.io/name: chartline}
    includeTemplates: true

resources:
  - namespace.yaml
  - workers.yaml
  - scaling.yaml
  - triton.yaml
  - viewer.yaml
  - listener.yaml
  - jobs.yaml
  - budgets.yaml
  - network-policies.yaml

# Its name ends in a hash of its content, so a change rolls the pods.
configMapGenerator:
  - name: settings
    literals:
      - CHARTLINE_BROKERS=kafka:9092
      - CHARTLINE_TOPIC_PREFIX=chartline
      - CHARTLINE_PARTITIONS=6
      - CHARTLINE_TRITON=triton:8001

# Triton serves the bundles of both. During an upgrade, `chartline-standby` is the release that is coming or going.
images:
  - {name: chartline, newTag: 0.1.0}
  - {name: chartline-standby, newTag: 0.1.0}

patches:
  - {path: patches/pod.yaml, target: {kind: Deployment|Job}}
  - {path: patches/chartline.yaml, target: {kind: Deployment|Job, labelSelector: app.kubernetes.io/component!=triton}}
  - {path: patches/database.yaml, target: {kind: Deployment|Job, labelSelector: chartline/database=client}}
  - {path: patches/worker.yaml, target: {kind: Deployment, labelSelector: chartline/stage}}
  - {path: patches/scaling.yaml, target: {kind: ScaledObject}}
