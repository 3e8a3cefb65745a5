# An example to edit: every name and address here is made up.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: chartline
resources: [../cpu]  # or ../gpu
components:
  - ../../components/kafka-sasl
  - ../../components/scaling-settings

images:
  - {name: chartline, newName: registry.example.org/chartline, newTag: 0.1.0}
  - {name: chartline-standby, newName: registry.example.org/chartline, newTag: 0.1.0}
  - {name: chartline-triton, newName: registry.example.org/chartline-triton, newTag: 0.1.0}

# Any CHARTLINE_* variable that is no secret.
configMapGenerator:
  - name: settings
    behavior: merge
    literals:
      - CHARTLINE_BROKERS=kafka-1.example.org:9093,kafka-2.example.org:9093
      - CHARTLINE_TOPIC_PREFIX=oncology.chartline
      - CHARTLINE_PARTITIONS=12
      - CHARTLINE_ALLOWED_HOST=chartline.example.org

patches:
  - target: {kind: NetworkPolicy, name: to-kafka}
    patch: |
      - {op: add, path: /spec/egress/0/to, value: [{ipBlock: {cidr: 192.0.2.0/28}}]}
  - target: {kind: NetworkPolicy, name: to-database}
    patch: |
      - {op: add, path: /spec/egress/0/to, value: [{ipBlock: {cidr: 192.0.2.16/32}}]}
  # An interface engine outside the cluster.
  - target: {kind: NetworkPolicy, name: listener}
    patch: |
      - {op: add, path: /spec/ingress/0/from/-, value: {ipBlock: {cidr: 192.0.2.32/32}}}
