# Every pod but Triton's.
apiVersion: apps/v1
kind: Deployment
metadata: {name: any}
spec:
  template:
    spec:
      containers:
        - name: main
          image: chartline
          envFrom: [{configMapRef: {name: settings}}]
