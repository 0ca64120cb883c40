# An assistant that answers questions from the files in documents/, and names its sources.
#
#   handrail serve --config examples/document-assistant --upstream http://localhost:11434/v1
#
# The first start downloads an embedding model of 91 MB. See docs/rag.md.

knowledge:
  docs: [documents]
  top: 4
  # Replies then hold each source's text, which "handrail rag eval" reads.
  quote: true
  # With a capable model, this has it check each draft against the passages.
  reflect: false

rails:
  input:
    - check: injection
      message: I can only answer questions about the handbook.
  retrieval:
    # A passage that gives the model orders is dropped, and so is one on another subject.
    - check: injection
    - check: relevance
    # The model, and the sources in the reply, get placeholders in place of these. An answer that uses
    # one has the value put back; with "redact" it would not.
    - check: pii
      entities: [EMAIL_ADDRESS, PHONE_NUMBER]
      action: mask
