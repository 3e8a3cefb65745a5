# What differs between the stages. The `client` labels choose a pod's patches and its network policies.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: segmentation
  labels: &labels {chartline/stage: segmentation, chartline/kafka: client, chartline/triton: client}
spec:
  selector: {matchLabels: {chartline/stage: segmentation}}
  template:
    metadata: {labels: *labels}
    spec:
      containers:
        - name: main
          args: [worker, segmentation]
          resources: {requests: {cpu: 100m, memory: 256Mi}, limits: {memory: 2Gi}}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: ner
  labels: &labels {chartline/stage: ner, chartline/kafka: client, chartline/triton: client}
spec:
  selector: {matchLabels: {chartline/stage: ner}}
  template:
    metadata: {labels: *labels}
    spec:
      containers:
        - name: main
          args: [worker, ner]
          resources: {requests: {cpu: 500m, memory: 256Mi}, limits: {memory: 2Gi}}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: dct
  labels: &labels {chartline/stage: dct, chartline/kafka: client, chartline/triton: client}
spec:
  selector: {matchLabels: {chartline/stage: dct}}
  template:
    metadata: {labels: *labels}
    spec:
      containers:
        - name: main
          args: [worker, dct]
          resources: {requests: {cpu: 100m, memory: 256Mi}, limits: {memory: 2Gi}}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: containment
  labels: &labels {chartline/stage: containment, chartline/kafka: client, chartline/triton: client}
spec:
  selector: {matchLabels: {chartline/stage: containment}}
  template:
    metadata: {labels: *labels}
    spec:
      containers:
        - name: main
          args: [worker, containment]
          resources: {requests: {cpu: 250m, memory: 256Mi}, limits: {memory: 2Gi}}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: coreference
  labels: &labels {chartline/stage: coreference, chartline/kafka: client, chartline/triton: client}
spec:
  selector: {matchLabels: {chartline/stage: coreference}}
  template:
    metadata: {labels: *labels}
    spec:
      containers:
        - name: main
          args: [worker, coreference]
          resources: {requests: {cpu: 250m, memory: 256Mi}, limits: {memory: 2Gi}}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: frames
  labels: &labels {chartline/stage: frames, chartline/kafka: client, chartline/triton: client}
spec:
  selector: {matchLabels: {chartline/stage: frames}}
  template:
    metadata: {labels: *labels}
    spec:
      containers:
        - name: main
          args: [worker, frames]
          resources: {requests: {cpu: 250m, memory: 256Mi}, limits: {memory: 2Gi}}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: timeline
  labels: &labels {chartline/stage: timeline, chartline/kafka: client, chartline/database: client}
spec:
  selector: {matchLabels: {chartline/stage: timeline}}
  template:
    metadata: {labels: *labels}
    spec:
      containers:
        - name: main
          args: [worker, timeline]
          resources: {requests: {cpu: 300m, memory: 256Mi}, limits: {memory: 2Gi}}
