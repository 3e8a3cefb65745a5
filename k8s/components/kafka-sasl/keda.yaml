apiVersion: keda.sh/v1alpha1
kind: TriggerAuthentication
metadata: {name: kafka}
spec:
  secretTargetRef:
    - {parameter: username, name: kafka, key: username}
    - {parameter: password, name: kafka, key: password}
    - {parameter: ca, name: kafka, key: ca.crt}
