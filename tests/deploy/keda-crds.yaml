# Stand-ins for KEDA's own definitions, with only the fields of its API that the manifests use.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: scaledobjects.keda.sh}
spec:
  group: keda.sh
  scope: Namespaced
  names: {kind: ScaledObject, plural: scaledobjects}
  versions:
    - name: v1alpha1
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec:
              type: object
              required: [scaleTargetRef, triggers]
              properties:
                scaleTargetRef: &reference {type: object, required: [name], properties: {name: {type: string}}}
                minReplicaCount: {type: integer}
                maxReplicaCount: {type: integer}
                advanced:
                  type: object
                  properties:
                    horizontalPodAutoscalerConfig:
                      type: object
                      properties:
                        behavior:
                          type: object
                          properties:
                            scaleDown: {type: object, properties: {stabilizationWindowSeconds: {type: integer}}}
                triggers:
                  type: array
                  items:
                    type: object
                    required: [type, metadata]
                    properties:
                      type: {type: string}
                      metadata: {type: object, additionalProperties: {type: string}}
                      authenticationRef: *reference
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: triggerauthentications.keda.sh}
spec:
  group: keda.sh
  scope: Namespaced
  names: {kind: TriggerAuthentication, plural: triggerauthentications}
  versions:
    - name: v1alpha1
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec:
              type: object
              properties:
                secretTargetRef:
                  type: array
                  items:
                    type: object
                    required: [parameter, name, key]
                    properties: {parameter: {type: string}, name: {type: string}, key: {type: string}}
