# Each component copies its controller's container, so that the sidecar has the same environment
# and mounts, and with them the same cloud config and identity. This turns the copy into lbdrift.
#
# It is an ordinary container: an init container whose image cannot be pulled would keep the
# controller from starting.
apiVersion: builtin
kind: PatchTransformer
metadata:
  name: lbdrift-container
target:
  annotationSelector: lbdrift/sidecar=true
patch: |-
  apiVersion: apps/v1
  kind: Deployment
  metadata:
    name: any
  spec:
    template:
      metadata:
        labels:
          lbdrift/sidecar: "true"
      spec:
        containers:
          - name: lbdrift
            image: lbdrift:0.2.0
            imagePullPolicy: IfNotPresent
            command: null
            workingDir: null
            lifecycle: null
            # A failed probe, or the restart after it, would make the controller's Pod unready.
            startupProbe: null
            readinessProbe: null
            livenessProbe: null
            # On the host network a declared port is reserved, and can keep the Pod off a node.
            ports: null
            env:
              - name: POD_NAME
                value: null
                valueFrom: {fieldRef: {fieldPath: metadata.name}}
              - name: POD_NAMESPACE
                value: null
                valueFrom: {fieldRef: {fieldPath: metadata.namespace}}
              - name: POD_UID
                value: null
                valueFrom: {fieldRef: {fieldPath: metadata.uid}}
            resources:
              $patch: replace
              requests: {cpu: 5m, memory: 24Mi}
              limits: {memory: 256Mi}
            securityContext:
              allowPrivilegeEscalation: false
              readOnlyRootFilesystem: true
              capabilities: {drop: [ALL]}
              seccompProfile: {type: RuntimeDefault}
---
# A merge puts the container that it names first, where kubectl and other patches expect the
# controller.
apiVersion: builtin
kind: PatchTransformer
metadata:
  name: lbdrift-last
target:
  annotationSelector: lbdrift/sidecar=true
patch: |-
  - {op: test, path: /spec/template/spec/containers/0/name, value: lbdrift}
  - {op: move, from: /spec/template/spec/containers/0, path: /spec/template/spec/containers/-}
  - {op: remove, path: /metadata/annotations/lbdrift~1sidecar}
