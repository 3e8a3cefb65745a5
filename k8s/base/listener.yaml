apiVersion: v1
kind: Service
metadata: {name: listener}
spec:
  selector: {app.kubernetes.io/component: listener}
  ports: [{name: mllp, port: 2575, targetPort: mllp}]
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: listener
  labels: &labels {app.kubernetes.io/component: listener, chartline/kafka: client, chartline/database: client}
spec:
  replicas: 2
  selector: {matchLabels: {app.kubernetes.io/component: listener}}
  template:
    metadata: {labels: *labels}
    spec:
      terminationGracePeriodSeconds: 60
      containers:
        - name: main
          args: [listen, --host=0.0.0.0, --port=2575]
          ports: [{name: mllp, containerPort: 2575}]
          startupProbe: {tcpSocket: {port: mllp}, periodSeconds: 2, failureThreshold: 90}
          readinessProbe: {tcpSocket: {port: mllp}}
          livenessProbe: {tcpSocket: {port: mllp}, failureThreshold: 6}
          lifecycle: {preStop: {sleep: {seconds: 10}}}
          resources: {requests: {cpu: 100m, memory: 256Mi}, limits: {memory: 1Gi}}
