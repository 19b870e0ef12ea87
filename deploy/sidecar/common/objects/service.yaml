# For Prometheus to find the sidecars by.
apiVersion: v1
kind: Service
metadata:
  name: lbdrift-sidecar
  namespace: controller
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector:
    lbdrift/sidecar: "true"
  ports:
    - name: http
      port: 9732
