version: 1
workers: 2
maxQueue: 1000
limits: &usual
  timeoutMs: 2000
  memoryMb: 32
admit: { module: ./admit.mjs }

peers:
  pricing:
    from: ./pricing.ts
    root: .
    modules: []
    isolation: thread
    grants: { module: ./grants.mjs }
    limits: { cpuMs: 1000, grantCalls: 10, logBytes: 1024 }
    profile: { quote: artifact_reader }
    expose: [quote]
  context:
    from: peerward:intelligence
    profile: ordinary

scripts:
  limits: *usual
  grants: { module: ./grants.mjs }
  describe:
    rate: Gives the rate of a currency

gateway:
  listen: 127.0.0.1:7400
  limits: { connections: 100 }
  clients:
    shop:
      key: { file: ./keys/shop.key }
      operations: [pricing.quote]
    agent:
      key: { env: AGENT_KEY }
      operations: [context.*]
