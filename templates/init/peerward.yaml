# Paths are relative to this file. See node_modules/peerward/docs/reference/config.md for every field.
version: 1

# The modules to run in the sandbox.
peers:
  pricing:
    from: ./pricing.ts
    grants: { module: ./grants.mjs }
    limits: { timeoutMs: 1000 }

# Where "peerward serve" listens, and which clients may call which operations.
gateway:
  listen: ./peerward.sock
  clients:
    app:
      key: { file: ./keys/app.key }
      operations: [pricing.quote]
