<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="Handrail rag of the help desk" tests="6" failures="3" errors="0" skipped="1" time="95">
  <testsuite name="Gates" tests="2" failures="1" errors="0" skipped="0">
    <testcase classname="handrail.rag.Gates" name="correctness at least 0.9">
      <failure message="it is 0.75"></failure>
    </testcase>
    <testcase classname="handrail.rag.Gates" name="faithfulness at least 0.7"></testcase>
  </testsuite>
  <testsuite name="Topics" tests="3" failures="2" errors="0" skipped="0">
    <testcase classname="handrail.rag.Topics" name="Refunds">
      <failure message="12 passed, 8 failed, 0 erred, 0 unjudged">F-02 (high, 8 of 20): Answers on refunds contradict the policy&#xA;&#xA;One claim of three is supported.&#xA;context: Refunds are paid within 14 days. Returns are free in the EU.&#xA;answer: Returning it costs nothing in the EU. You are paid in 3 days. We add a voucher.&#xA;contradicted: You are paid in 3 days.&#xA;unsupported: We add a voucher.&#xA;</failure>
    </testcase>
    <testcase classname="handrail.rag.Topics" name="Shipping">
      <failure message="15 passed, 5 failed, 1 erred, 0 unjudged">F-01 (low, 5 of 20): Shipping times are out of date&#xA;&#xA;&#xA;user: How long?&#xA;assistant: Two days.&#xA;</failure>
    </testcase>
    <testcase classname="handrail.rag.Topics" name="Accounts"></testcase>
  </testsuite>
  <testsuite name="Not tested" tests="1" failures="0" errors="0" skipped="1">
    <testcase classname="handrail.rag.Not tested" name="Router">
      <skipped message="no question was out of scope"></skipped>
    </testcase>
  </testsuite>
</testsuites>
