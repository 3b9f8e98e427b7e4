version: 1
builtIn: true
rules:
  - id: no-key
    description: No client may reach the key together with a host
    severity: low
    minState: declared
    forbid: { from: ['client:*'], to: secret:PAY_KEY, andTo: 'asset:host/*' }
  - id: gate
    require: { from: 'client:*', to: 'secret:*', control: control:admit }
