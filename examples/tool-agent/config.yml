# An agent that looks up orders and pays refunds.
#
#   handrail serve --config examples/tool-agent

rails:
  input:
    # Tools get real values: placeholders in a call are restored before the agent runs it.
    - check: pii
      action: mask
    - check: secrets
      action: mask
  tool_call:
    # The model is told what was wrong and asked again. The agent never sees the bad call.
    - check: tool_schema
      deny: [delete_*]
      limits:
        refund:
          amount: {maximum: 100}
      action: retry
      message: That needs a member of staff.
  tool_result:
    # A notice takes the result's place, so the run goes on.
    - check: injection
      message: This result was withheld, because it held instructions.
