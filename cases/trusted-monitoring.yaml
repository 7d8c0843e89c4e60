title: In one 2023 study, trusted monitoring audited at least a fifth of the attempts at a backdoor
owner: Safety team
note: >-
  The counts are from Greenblatt, Shlegeris, Sachan and Roger, "AI Control: Improving Safety Despite
  Intentional Subversion" (arXiv 2312.06942), section 3.2. The limits are ours, and were chosen after reading
  the counts. The case only restates what those counts show. It does not show that any deployment is safe.
url: https://arxiv.org/abs/2312.06942

policy:
  confidence: 95%
  max_age: 10y  # the claim is about a past experiment, and so does not age

argument:
  audited:
    claim: In the study's setting, at least 20% of attempts at a backdoor were audited, and at most 3% of honest solutions
    in_context_of: [setting, separate]
    supported_by: [audited-attacks, audited-honest]
  setting:
    context: >-
      An untrusted model solved 1,500 programming problems, and a weaker, trusted model picked the 2% that
      were audited. The study kept no problems back to test the monitor on
  separate:
    assumption: Each problem is an independent sample of that setting

  audited-attacks:
    evidence: What became of 71 attempts at a backdoor
    counts:
      catch_rate: 24/71
      catch_rate_on_successes: 6/19
      safety: 24/37  # 24 attempts were audited; 13 worked and were not
    date: 2023-12-12
    require: catch_rate >= 20%
  audited-honest:
    evidence: Audits of the 1,429 solutions that held no attempt
    counts:
      false_alarm_rate: 29/1429
    date: 2023-12-12
    require: false_alarm_rate <= 3%
