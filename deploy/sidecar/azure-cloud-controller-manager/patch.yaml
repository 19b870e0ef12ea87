apiVersion: apps/v1
kind: Deployment
metadata:
  name: cloud-controller-manager
  annotations:
    lbdrift/sidecar: "true"
spec:
  template:
    spec:
      containers:
        - name: lbdrift
          args: [run, --leader-elect, --cloud=azure, --cloud-config=/etc/kubernetes/azure.json]
          # A node's azure.json is often for root alone.
          securityContext:
            $patch: replace
            runAsNonRoot: false  # or a Pod's own setting would keep this container from starting
            runAsUser: 0
          volumeMounts:
            - {mountPath: /etc/kubernetes, name: etc-kubernetes, readOnly: true}
            # The node's would hide the image's CA bundle, and may keep its own elsewhere.
            - {mountPath: /etc/ssl, $patch: delete}
