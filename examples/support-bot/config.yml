# A support bot that answers from documents, built on LangChain, LlamaIndex or Open WebUI.
#
#   handrail serve --config examples/support-bot --upstream http://localhost:11434/v1

# These frameworks paste documents into messages. The presets tell them from the question.
context: [langchain, llamaindex, open-webui]

rails:
  input:
    - check: pii
      action: mask
    - check: secrets
      action: mask
    - check: injection
      message: I can only help with questions about your order.
  retrieval:
    # A document that gives the model orders is dropped, and the question is still answered.
    - check: injection
  output:
    - check: links
      allow: [shop.example]
      action: redact
    - check: prompt_leak
      unless: {kind: helper}
      message: I can't share how I was set up.
