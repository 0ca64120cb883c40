# The gateways' policy. They reload it when it changes.
models:
  - {type: main, engine: openai, model: gpt-4o-mini}
rails:
  input:
    - check: secrets
      action: mask
    - check: pii
      action: mask
  output:
    - check: secrets
      action: redact
