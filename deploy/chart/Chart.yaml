apiVersion: v2
name: lbdrift
description: Finds cloud load balancers that differ from their Kubernetes Services
type: application
version: 0.2.0
appVersion: 0.2.0
keywords: [load-balancer, drift, aws, eks, azure, aks]
