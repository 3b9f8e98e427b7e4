# Paths start at this file. Every field is described in peerward's docs/reference/config.md.
version: 1

peers:
  pricing:
    from: ./pricing.ts
    grants: { module: ./grants.mjs }
    limits: { timeoutMs: 1000 }

gateway:
  listen: ./peerward.sock
  clients:
    app:
      key: { file: ./keys/app.key }
      operations: [pricing.quote]
