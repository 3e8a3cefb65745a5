apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: chartline
resources: [../../base]

configMapGenerator:
  - name: triton-settings
    literals: [CHARTLINE_TRITON_BACKEND=onnxruntime, CHARTLINE_TRITON_DEVICE=gpu]

patches:
  - patch: |
      apiVersion: apps/v1
      kind: Deployment
      metadata: {name: triton}
      spec:
        replicas: 1
        # A roll needs no spare GPU. The workers wait while the pod is replaced.
        strategy:
          rollingUpdate: {maxSurge: 0, maxUnavailable: 1}
        template:
          spec:
            tolerations: [{key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}]
            containers:
              - name: main
                image: nvcr.io/nvidia/tritonserver:25.10-py3
                resources: {requests: {cpu: "2", memory: 4Gi}, limits: {memory: 8Gi, nvidia.com/gpu: 1}}
