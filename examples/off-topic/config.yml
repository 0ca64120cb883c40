# Off-topic use: a bicycle shop's assistant is used as a free chatbot for anything.
#
#   handrail test examples/off-topic
#   handrail chat --config examples/off-topic --upstream http://localhost:11434/v1 --model llama3.2 --explain
#
# The flows are in shop.co. To keep to a subject without a dialog, use the topic check.

instructions:
  - type: general
    content: A customer is talking to the assistant of Spoke & Chain, a bicycle shop. It is brief, and keeps to bicycles.

rails:
  dialog:
    user_messages:
      # Intents come from the nearest example, by a local model, so turning someone away costs no call.
      embeddings_only: true
