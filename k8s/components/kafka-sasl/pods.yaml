apiVersion: apps/v1
kind: Deployment
metadata: {name: any}
spec:
  template:
    spec:
      containers:
        - name: main
          env:
            - {name: CHARTLINE_KAFKA_SECURITY_PROTOCOL, value: SASL_SSL}
            - {name: CHARTLINE_KAFKA_CA_FILE, value: /etc/chartline/kafka/ca.crt}
            - {name: CHARTLINE_KAFKA_USERNAME, valueFrom: {secretKeyRef: {name: kafka, key: username}}}
            - {name: CHARTLINE_KAFKA_PASSWORD, valueFrom: {secretKeyRef: {name: kafka, key: password}}}
          volumeMounts: [{name: kafka-ca, mountPath: /etc/chartline/kafka, readOnly: true}]
      volumes: [{name: kafka-ca, secret: {secretName: kafka, items: [{key: ca.crt, path: ca.crt}]}}]
