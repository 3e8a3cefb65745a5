# Only the pods that use the database get its address and password.
apiVersion: apps/v1
kind: Deployment
metadata: {name: any}
spec:
  template:
    spec:
      containers:
        - name: main
          env:
            - {name: CHARTLINE_DB, valueFrom: {secretKeyRef: {name: database, key: url}}}
          volumeMounts: [{name: database-ca, mountPath: /etc/chartline/database, readOnly: true}]
      volumes: [{name: database-ca, configMap: {name: database-ca, optional: true}}]
