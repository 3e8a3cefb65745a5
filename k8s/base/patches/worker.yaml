# What the stages share. KEDA sets the number of replicas.
apiVersion: apps/v1
kind: Deployment
metadata: {name: any}
spec:
  strategy:
    rollingUpdate: {maxSurge: 1, maxUnavailable: 0}
  template:
    metadata:
      annotations: {prometheus.io/scrape: "true", prometheus.io/port: "9400"}
    spec:
      # Long enough to finish and commit the batch in hand. One that is cut short is delivered again.
      terminationGracePeriodSeconds: 120
      containers:
        - name: main
          env:
            - {name: CHARTLINE_METRICS_HOST, value: 0.0.0.0}
            - {name: CHARTLINE_METRICS_PORT, value: "9400"}
          ports: [{name: metrics, containerPort: 9400}]
          startupProbe: {httpGet: {path: /healthz, port: metrics}, periodSeconds: 2, failureThreshold: 90}
          readinessProbe: {httpGet: {path: /readyz, port: metrics}, timeoutSeconds: 5}
          # It passes in an outage, which no restart would mend.
          livenessProbe: {httpGet: {path: /healthz, port: metrics}, timeoutSeconds: 10, failureThreshold: 6}
