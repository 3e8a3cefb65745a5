# Headless: its name gives every ready pod's address, and the clients take them in turn.
apiVersion: v1
kind: Service
metadata: {name: triton}
spec:
  clusterIP: None
  selector: {app.kubernetes.io/component: triton}
  ports: [{name: grpc, port: 8001, appProtocol: grpc}]
---
# An overlay gives the image, the back end and the resources.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: triton
  labels: &labels {app.kubernetes.io/component: triton}
spec:
  selector: {matchLabels: *labels}
  strategy:
    rollingUpdate: {maxSurge: 1, maxUnavailable: 0}
  template:
    metadata:
      labels: *labels
      annotations: {prometheus.io/scrape: "true", prometheus.io/port: "8002"}
    spec:
      terminationGracePeriodSeconds: 60
      initContainers:
        - &export
          name: bundle
          image: chartline
          args: [triton, export, /models]
          envFrom: [{configMapRef: {name: triton-settings}}]
          resources: {requests: {cpu: 100m, memory: 256Mi}, limits: {memory: 1Gi}}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts: [{name: models, mountPath: /models}]
        - <<: *export
          name: standby-bundle
          image: chartline-standby
      containers:
        - name: main
          command: [tritonserver]
          args:
            - --model-repository=/models
            - --backend-directory=/opt/tritonserver/backends
            - --http-address=0.0.0.0
            - --http-port=8000
            - --grpc-address=0.0.0.0
            - --grpc-port=8001
            - --metrics-address=0.0.0.0
            - --metrics-port=8002
            # A client looks the name up again only when a connection ends, so this lets it find new pods.
            - --grpc-max-connection-age=60000
            - --grpc-max-connection-age-grace=90000
          ports:
            - {name: http, containerPort: 8000}
            - {name: grpc, containerPort: 8001}
            - {name: metrics, containerPort: 8002}
          startupProbe: {httpGet: {path: /v2/health/ready, port: http}, periodSeconds: 2, failureThreshold: 150}
          readinessProbe: {httpGet: {path: /v2/health/ready, port: http}, timeoutSeconds: 5}
          livenessProbe: {httpGet: {path: /v2/health/live, port: http}, timeoutSeconds: 10, failureThreshold: 6}
          lifecycle: {preStop: {sleep: {seconds: 10}}}
          volumeMounts:
            - {name: models, mountPath: /models, readOnly: true}
            - {name: shared-memory, mountPath: /dev/shm}
      volumes:
        - {name: models, emptyDir: {sizeLimit: 2Gi}}
        - {name: shared-memory, emptyDir: {medium: Memory, sizeLimit: 1Gi}}
