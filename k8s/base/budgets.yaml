# A drain takes one replica at a time, and is not held up by pods that are unready in an outage.
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: segmentation}
spec:
  selector: {matchLabels: {chartline/stage: segmentation}}
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: ner}
spec:
  selector: {matchLabels: {chartline/stage: ner}}
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: dct}
spec:
  selector: {matchLabels: {chartline/stage: dct}}
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: containment}
spec:
  selector: {matchLabels: {chartline/stage: containment}}
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: coreference}
spec:
  selector: {matchLabels: {chartline/stage: coreference}}
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: frames}
spec:
  selector: {matchLabels: {chartline/stage: frames}}
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: timeline}
spec:
  selector: {matchLabels: {chartline/stage: timeline}}
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: triton}
spec:
  selector: {matchLabels: {app.kubernetes.io/component: triton}}
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: viewer}
spec:
  selector: {matchLabels: {app.kubernetes.io/component: viewer}}
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: listener}
spec:
  selector: {matchLabels: {app.kubernetes.io/component: listener}}
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
