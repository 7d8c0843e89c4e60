title: In one study, a monitor caught at least 20% of backdoor attempts
note: Counts from Greenblatt et al., arXiv 2312.06942. We set the limits afterwards.
policy: {max_age: 10y}
argument:
  monitor-works:
    claim: The monitor flagged at least 20% of attacks and at most 3% of honest work
    in_context_of: independent
    supported_by: study
  independent: {assumption: Each programming problem was an independent sample}
  study:
    evidence: Audits of 1,500 solutions
    date: 2023-12-12
    counts: {catch_rate: 24/71, false_alarm_rate: 29/1429}
    require: [catch_rate >= 20%, false_alarm_rate <= 3%]
