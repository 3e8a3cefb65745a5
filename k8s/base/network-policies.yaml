# Nothing passes but what the policies below allow.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: dns-only}
spec:
  podSelector: {matchLabels: {app.kubernetes.io/name: chartline}}
  policyTypes: [Ingress, Egress]
  egress: [{ports: [{port: 53, protocol: UDP}, {port: 53, protocol: TCP}]}]
---
# Your overlay narrows this and the next to your servers' addresses.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: to-kafka}
spec:
  podSelector: {matchLabels: {chartline/kafka: client}}
  policyTypes: [Egress]
  egress: [{ports: [{port: 9092, endPort: 9096}]}]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: to-database}
spec:
  podSelector: {matchLabels: {chartline/database: client}}
  policyTypes: [Egress]
  egress: [{ports: [{port: 5432}]}]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: to-triton}
spec:
  podSelector: {matchLabels: {chartline/triton: client}}
  policyTypes: [Egress]
  egress:
    - to: [{podSelector: {matchLabels: {app.kubernetes.io/component: triton}}}]
      ports: [{port: 8001}]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: triton}
spec:
  podSelector: {matchLabels: {app.kubernetes.io/component: triton}}
  policyTypes: [Ingress]
  ingress:
    - from: [{podSelector: {matchLabels: {chartline/triton: client}}}]
      ports: [{port: 8001}]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: metrics}
spec:
  podSelector: {matchLabels: {app.kubernetes.io/name: chartline}}
  policyTypes: [Ingress]
  ingress:
    - from: [{namespaceSelector: {matchLabels: {chartline/metrics: allowed}}}]
      ports: [{port: metrics}]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: viewer}
spec:
  podSelector: {matchLabels: {app.kubernetes.io/component: viewer}}
  policyTypes: [Ingress]
  ingress:
    - from: [{namespaceSelector: {matchLabels: {chartline/viewer: allowed}}}]
      ports: [{port: 8080}]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: listener}
spec:
  podSelector: {matchLabels: {app.kubernetes.io/component: listener}}
  policyTypes: [Ingress]
  ingress:
    - from: [{namespaceSelector: {matchLabels: {chartline/listener: allowed}}}]
      ports: [{port: 2575}]
