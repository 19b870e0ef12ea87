apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: aws-cloud-controller-manager
  annotations:
    lbdrift/sidecar: "true"
spec:
  template:
    spec:
      containers:
        - name: lbdrift
          args: [run, --leader-elect, --cloud=aws]
          securityContext:
            $patch: replace
            runAsNonRoot: true
            runAsUser: 65532
            runAsGroup: 65532
