# A Job cannot be changed, so an upgrade deletes these first. `migrate` and `topics` are safe to repeat.
apiVersion: batch/v1
kind: Job
metadata:
  name: migrate
  labels: &labels {app.kubernetes.io/component: migrate, chartline/database: client}
spec:
  backoffLimit: 10
  template:
    metadata: {labels: *labels}
    spec:
      restartPolicy: OnFailure
      containers:
        - name: main
          args: [db, upgrade]
          resources: {requests: {cpu: 100m, memory: 256Mi}, limits: {memory: 1Gi}}
---
apiVersion: batch/v1
kind: Job
metadata:
  name: topics
  labels: &labels {app.kubernetes.io/component: topics, chartline/kafka: client}
spec:
  backoffLimit: 10
  template:
    metadata: {labels: *labels}
    spec:
      restartPolicy: OnFailure
      containers:
        - name: main
          args: [topics, create]
          resources: {requests: {cpu: 100m, memory: 256Mi}, limits: {memory: 1Gi}}
---
# It waits until it is unsuspended, after an upgrade. Each retry goes on where the last one stopped.
apiVersion: batch/v1
kind: Job
metadata:
  name: reprocess
  labels: &labels {app.kubernetes.io/component: reprocess, chartline/database: client, chartline/triton: client}
spec:
  suspend: true
  backoffLimit: 20
  template:
    metadata: {labels: *labels}
    spec:
      restartPolicy: OnFailure
      containers:
        - name: main
          args: [reprocess]
          resources: {requests: {cpu: "1", memory: 512Mi}, limits: {memory: 4Gi}}
