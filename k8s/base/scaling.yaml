# A stage gets a replica for each `lagThreshold` notes that wait. patches/scaling.yaml has the rest.
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata: {name: segmentation}
spec:
  scaleTargetRef: {name: segmentation}
  triggers:
    - type: kafka
      metadata: {topic: chartline.notes, consumerGroup: chartline.segmentation, lagThreshold: "500"}
---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata: {name: ner}
spec:
  scaleTargetRef: {name: ner}
  triggers:
    - type: kafka
      metadata: {topic: chartline.to-ner, consumerGroup: chartline.ner, lagThreshold: "100"}
---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata: {name: dct}
spec:
  scaleTargetRef: {name: dct}
  triggers:
    - type: kafka
      metadata: {topic: chartline.to-dct, consumerGroup: chartline.dct, lagThreshold: "500"}
---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata: {name: containment}
spec:
  scaleTargetRef: {name: containment}
  triggers:
    - type: kafka
      metadata: {topic: chartline.to-containment, consumerGroup: chartline.containment, lagThreshold: "200"}
---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata: {name: coreference}
spec:
  scaleTargetRef: {name: coreference}
  triggers:
    - type: kafka
      metadata: {topic: chartline.to-coreference, consumerGroup: chartline.coreference, lagThreshold: "200"}
---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata: {name: frames}
spec:
  scaleTargetRef: {name: frames}
  triggers:
    - type: kafka
      metadata: {topic: chartline.to-frames, consumerGroup: chartline.frames, lagThreshold: "200"}
---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata: {name: timeline}
spec:
  scaleTargetRef: {name: timeline}
  triggers:
    - type: kafka
      metadata: {topic: chartline.to-timeline, consumerGroup: chartline.timeline, lagThreshold: "200"}
