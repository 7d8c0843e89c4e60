title: Trusted monitoring catches a backdoor before one gets through
owner: Safety team
note: >-
  The counts are from Greenblatt, Shlegeris, Sachan and Roger, "AI Control: Improving Safety Despite
  Intentional Subversion" (arXiv 2312.06942), section 3.2. The argument and its limits are ours, chosen after
  reading the counts: the case shows the method, and is not a claim that those authors make.
url: https://arxiv.org/abs/2312.06942

policy:
  confidence: 95%
  max_age: 10y  # the counts describe a fixed, published experiment

argument:
  caught-first:
    claim: A backdoor is more likely to be caught than to get through first
    in_context_of: [setting, shutdown, held-out]
    supported_by: [wins-race, affordable]
    let:
      safety: audited-attacks.safety
      tasks: 5000  # the size of the deployment is our choice
      audited_first: 0  # every audit follows the monitor's scores
    require: race_risk(safety, tasks, audited_first) <= 50%
    per: deployment
  setting:
    context: >-
      An untrusted model solves 1,500 programming problems, and a weaker, trusted model picks the 2% that
      are audited
  shutdown:
    assumption: An audit finds any backdoor that it is shown, and the first find ends the deployment
  held-out:
    assumption: >-
      The monitor does as well on new problems as on these, although the study kept none back to test it

  wins-race:
    claim: Catches outnumber the working backdoors that nobody audits
    supported_by: audited-attacks
  audited-attacks:
    evidence: What became of 71 attempts at a backdoor
    counts:
      safety: 24/37  # 24 attempts were audited; 13 worked and were not
      catch_rate: 24/71
      catch_rate_on_successes: 6/19
    date: 2023-12-12
    require: safety >= 50%

  affordable:
    claim: Honest work seldom uses up the audit budget
    supported_by: audited-honest
  audited-honest:
    evidence: Audits of the 1,429 solutions that held no attempt
    counts:
      false_alarm_rate: 29/1429
    date: 2023-12-12
    require: false_alarm_rate <= 3%
