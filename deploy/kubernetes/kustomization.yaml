# Kafka, Redis and KEDA are yours to provide, as is the secret tillmark-secrets, which holds
# TILLMARK_REDIS and TILLMARK_SECRET.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [init.yaml, roles.yaml, scaling.yaml]
patches:
  - {path: role-patch.yaml, target: {kind: Deployment}}
labels:
  - {pairs: {app.kubernetes.io/name: tillmark}, includeSelectors: true}
images:
  - {name: tillmark, newTag: 0.1.0}
configMapGenerator:
  - name: tillmark
    literals:
      - TILLMARK_BROKERS=kafka.kafka.svc:9092
      - TILLMARK_TIMEZONE=UTC
