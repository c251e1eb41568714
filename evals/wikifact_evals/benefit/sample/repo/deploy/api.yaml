name: lockerline-api
replicas: 3
resources:
  memory: 640Mi
terminationGracePeriodSeconds: 50
