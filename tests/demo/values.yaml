service:
  annotations:
    service.beta.kubernetes.io/aws-load-balancer-additional-resource-tags: team=games
