# TLS and SCRAM-SHA-512 for the pods and for KEDA, from the Secret `kafka`: username, password and ca.crt.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources: [keda.yaml]
patches:
  - {path: pods.yaml, target: {kind: Deployment|Job, labelSelector: chartline/kafka=client}}
  - target: {kind: ScaledObject}
    patch: |
      - {op: add, path: /spec/triggers/0/authenticationRef, value: {name: kafka}}
      - {op: add, path: /spec/triggers/0/metadata/tls, value: enable}
      - {op: add, path: /spec/triggers/0/metadata/sasl, value: scram_sha512}
