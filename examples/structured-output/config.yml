# A service that turns a customer's message into a ticket, as JSON.
#
#   handrail serve --config examples/structured-output

# A program reads the answers, so a block should be an error and not a sentence.
on_block: error

rails:
  input:
    - check: pii
      action: mask
    - check: length
      max_words: 2000
      message: The message is too long for one ticket.
  output:
    # The answer must fit the request's response format, if it has one, and this file.
    - check: json_schema
      file: ticket.json
      action: retry
      message: The model did not produce a valid ticket.
