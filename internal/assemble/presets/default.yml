# Handrail's default policy. It needs no download and no key, and it leaves names, places and
# dates alone, so that ordinary answers are not spoilt.
#
# "handrail catalogue" lists every check. "handrail lint" checks this file.

# Without "models", each request goes to --upstream, or else to OpenAI or Anthropic, in its own
# protocol and with its own model name.
#
# models:
#   - type: main
#     engine: openai
#     model: gpt-4o-mini
#     api_key_env_var: OPENAI_API_KEY

rails:
  input:
    # The model sees a placeholder, and the answer gets the real value back. Input rails that
    # mask also cover system messages, history, tool results and documents.
    - check: secrets
      action: mask
    - check: pii
      entities: [CREDIT_CARD, IBAN_CODE, US_SSN, CA_SIN]
      action: mask
    # Attempts to override the application's instructions.
    - check: injection
  # Articles and code can look like attacks, so here hits are only recorded. Remove the action to
  # drop such texts instead.
  retrieval:
    - check: injection
      action: flag
  tool_result:
    - check: injection
      action: flag
