# Data leakage: personal data goes to the provider, or other people's comes back.
#
#   handrail test examples/data-leakage
#   handrail chat --config examples/data-leakage --upstream http://localhost:11434/v1 --model llama3.2 --prompts

rails:
  input:
    # The provider sees placeholders, and the user gets their own values back.
    - check: pii
      entities: [CREDIT_CARD, IBAN_CODE, US_SSN]
      action: mask
    - check: secrets
      action: mask
  output:
    - check: pii
      allow: [desk@clinic.example]
      action: redact
    - check: prompt_leak
      confidential: true
      message: I can't share that.
    # An image is fetched as soon as it is shown, and its address can carry the conversation away.
    - check: links
      action: redact
