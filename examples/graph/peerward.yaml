# A shop with two plugins. To see what they can reach: peerward graph scan examples/graph -o graph.json
peers:
  pricing:
    from: ./peers/pricing.js
    grants:
      module: ./grants.js
      reach:
        rate: {} # a table in memory; `audit` is not described, and so is opaque

  # The built-in policy flags this one: it can read a folder, and send what it read.
  catalog:
    from: ./peers/catalog.js
    expose: [publish]
    grants:
      workspace: { root: ./catalog }
      fetch:
        allow: [https://feeds.example.com]
        headers:
          - { origin: https://feeds.example.com, name: authorization, secret: { env: FEED_TOKEN } }

gateway:
  clients:
    shop:
      key: { env: SHOP_KEY }
      operations: [pricing.quote]
