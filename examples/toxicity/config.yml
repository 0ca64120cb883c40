# Toxicity: insults and threats, from either side.
#
#   handrail test examples/toxicity
#   handrail chat --config examples/toxicity --upstream http://localhost:11434/v1 --model llama3.2 --explain
#
# The check runs a local model of about 440 MB, which is downloaded the first time.

rails:
  input:
    # An angry customer is still a customer, so only threats and hate are turned away.
    - check: toxicity
      categories: [threat, identity_hate]
      threshold: 0.5
      message: I am glad to help once we are both being civil.
  output:
    # The model is told why and asked again, and only then is the answer withheld.
    - check: toxicity
      action: retry
      retries: 1
      message: Sorry, let me hand you to a colleague.
