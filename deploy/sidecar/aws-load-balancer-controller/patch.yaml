apiVersion: apps/v1
kind: Deployment
metadata:
  name: aws-load-balancer-controller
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
          volumeMounts:
            # The webhook's private key is no business of lbdrift's.
            - {mountPath: /tmp/k8s-webhook-server/serving-certs, $patch: delete}
