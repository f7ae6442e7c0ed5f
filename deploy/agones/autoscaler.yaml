# Keeps two empty servers ready. One that has people on it is allocated, and so is never removed.
apiVersion: autoscaling.agones.dev/v1
kind: FleetAutoscaler
metadata:
  name: q3ded
spec:
  fleetName: q3ded
  policy:
    type: Buffer
    buffer: { bufferSize: 2, minReplicas: 2, maxReplicas: 20 }
