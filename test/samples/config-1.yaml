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
  helper:
    from: ./helper.ts
    digest: sha256:8a9abef56a5522ddaf72e1cc015f6fb4a46f44e2af29b2ccae9446ef05ccd2eb
    record: all
    grants:
      module: ./grants.mjs
      reach:
        rate:
          hosts: [https://rates.example.com]
          folders: [./cache]
          commands: [curl]
          secrets: [{ env: RATES_TOKEN }]
      fetch:
        allow:
          - https://status.example.com
          - { origin: 'https://api.example.com', methods: [GET], paths: [/v1/] }
        headers:
          - { origin: 'https://api.example.com', name: Authorization, prefix: 'Bearer ', secret: { env: API_TOKEN } }
        allowAddresses: [127.0.0.1]
        maxBytes: 65536
        timeoutMs: 1000
        maxRedirects: 2
      workspace: { root: ./site, write: true }
      process:
        root: ./site
        allow: [{ command: node, args: [--test] }]
        secrets: { NPM_TOKEN: { file: ./keys/npm } }
        timeoutMs: 1000

registry: ./registry
ledger: { dir: ./ledger, key: { file: ./keys/ledger.key }, record: failures, awaitFlush: true }
redact: { secrets: [{ env: API_TOKEN }], patterns: [internal.example.com] }

nats:
  servers: [nats://127.0.0.1:4222, nats://127.0.0.1:4223]
  key: { file: ./keys/cluster.key }
  user: shop
  pass: { env: NATS_PASSWORD }
  tls: { caFile: ./tls/ca.pem, certFile: ./tls/host.pem, keyFile: ./tls/host.key }
  waitMs: 5000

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
