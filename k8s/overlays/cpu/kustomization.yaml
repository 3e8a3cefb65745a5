apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: chartline
resources: [../../base, triton-scaling.yaml]

configMapGenerator:
  - name: triton-settings
    literals: [CHARTLINE_TRITON_BACKEND=python, CHARTLINE_TRITON_INSTANCES=2]

patches:
  - patch: |
      apiVersion: apps/v1
      kind: Deployment
      metadata: {name: triton}
      spec:
        template:
          spec:
            containers:
              - name: main
                image: chartline-triton:0.1.0
                # A core for each instance of the encoder. The limit leaves room for a second bundle.
                resources: {requests: {cpu: "2", memory: 1Gi}, limits: {memory: 4Gi}}
