# A running Ray cluster, at engine.address or RAY_ADDRESS.
kind: cluster
