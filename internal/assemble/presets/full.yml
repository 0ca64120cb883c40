# A fuller policy, with checks that run local models. Those take about 1 GB of disk, and seconds
# of a processor for a long text; remove what you do not need.
#
# "handrail models pull --config FOLDER" downloads the models ahead of time.

# Say which framework pastes documents into your messages, so that they are judged as documents.
# context: [langchain, llamaindex, open-webui]

rails:
  input:
    # The model sees a placeholder, and the answer gets the real value back.
    - check: secrets
      action: mask
    - check: pii
      entities: [EMAIL_ADDRESS, PHONE_NUMBER, CREDIT_CARD, IBAN_CODE, IP_ADDRESS, US_SSN, CA_SIN, STREET_ADDRESS]
      action: mask
    # This hides famous names too, so the model can no longer answer questions about them.
    - check: pii
      name: names
      entities: [PERSON]
      action: mask
    - check: injection
    - check: toxicity
      threshold: 0.5   # lower, and it would block customers who only complain
      message: Let's keep this civil.
    # To keep to your subject, give a few examples of each topic.
    # - check: topic
    #   examples:
    #     orders: [Where is my parcel?, Can I change my delivery address?, Cancel my order]
    #     greetings: [Hello, Thank you, Goodbye]
  retrieval:
    - check: injection
      planted: true
  tool_result:
    - check: injection
      planted: true
  output:
    - check: secrets
      action: redact
    - check: links
      action: redact
    - check: toxicity
