apiVersion: v1
kind: Service
metadata: {name: viewer}
spec:
  selector: {app.kubernetes.io/component: viewer}
  ports: [{name: http, port: 8080, targetPort: http}]
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: viewer
  labels: &labels
    app.kubernetes.io/component: viewer
    chartline/kafka: client
    chartline/database: client
    chartline/triton: client
spec:
  replicas: 2
  selector: {matchLabels: {app.kubernetes.io/component: viewer}}
  template:
    metadata: {labels: *labels}
    spec:
      terminationGracePeriodSeconds: 40
      containers:
        - name: main
          args: [serve, --host=0.0.0.0, --port=8080]
          env:
            - {name: CHARTLINE_TOKEN, valueFrom: {secretKeyRef: {name: viewer, key: token}}}
          ports: [{name: http, containerPort: 8080}]
          startupProbe: {httpGet: {path: /healthz, port: http}, periodSeconds: 2, failureThreshold: 90}
          readinessProbe: {httpGet: {path: /readyz, port: http}, timeoutSeconds: 5}
          livenessProbe: {httpGet: {path: /healthz, port: http}, timeoutSeconds: 10, failureThreshold: 6}
          # The Service takes a moment to stop sending to a pod that is leaving.
          lifecycle: {preStop: {sleep: {seconds: 10}}}
          resources: {requests: {cpu: 250m, memory: 256Mi}, limits: {memory: 2Gi}}
