models:
  - type: main
    engine: openai
    model: test-model
instructions:
  - type: general
    content: You answer questions about the town library.
