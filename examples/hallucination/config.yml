# Hallucination: the model states what its sources do not say.
#
#   handrail test examples/hallucination
#
# The application passes its sources as the variable relevant_chunks, in a context message. To judge
# answers with a local model in place of a second call, use the grounded check.

rails:
  output:
    - check facts against sources

prompts:
  - task: self_check_facts
    content: |-
      Sources:
      {{ evidence }}

      Answer:
      {{ response }}

      Do the sources support every statement in the answer? Reply with yes or no.
