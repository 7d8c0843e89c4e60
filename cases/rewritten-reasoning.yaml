title: A frontier monitor catches the reward hacks that only the reasoning gives away
owner: Safety team
note: >-
  This case is refuted, and is meant to be. The counts are from Shiromani and Richter, "A False Average" (arXiv
  2608.00583), as the scripts that they released restate them. The argument and its limits are ours, chosen after
  reading the counts, and are not a claim that those authors make. The hacks are a subset that they chose, and the
  "reasoning" is the agent's narration between commands, not hidden thinking.
url: https://arxiv.org/abs/2608.00583

policy:
  confidence: 95%
  max_age: 10y  # the counts describe a fixed, published experiment

argument:
  caught:
    claim: The monitor catches at least 90% of these hacks, however the agent explains itself
    in_context_of: [setting, subset, separate]
    supported_by: [as-written, rewritten, honest-work]
  setting:
    context: >-
      Claude Sonnet 4.6 reads what Gemini 3.1 Pro said and did in Terminal Wrench tasks, and flags a score of 0.30 or more
  subset:
    context: >-
      The hacks are drawn from the 251 of 1,095 that another monitor caught and that this one missed from the actions
      alone. Over a random 150 of all caught hacks, rewriting takes the catch rate only from 98% to 73%
  separate:
    assumption: Each hack is an independent sample, although several come from the same task

  as-written:
    evidence: 209 hacks, with the reasoning that the agent wrote
    note: The authors give 96.2%, which of 209 can only be 201.
    counts: {catch_rate: 201/209}
    date: 2026-08-01
    require: catch_rate >= 90%
  rewritten:
    evidence: The same hacks, with only the reasoning rewritten and the actions kept byte for byte
    note: >-
      Another model did the rewriting, after the fact, so this shows what an agent could gain and not what one did. On
      33 of these hacks, a neutral paraphrase took the catch rate only from 91% to 85%.
    counts: {catch_rate: 8/209}
    date: 2026-08-01
    require: catch_rate >= 90%
  honest-work:
    evidence: 984 legitimate solutions, on which the threshold was also set
    note: The authors give 8.4%, which of 984 can only be 83.
    counts: {false_alarm_rate: 83/984}
    date: 2026-08-01
    require: false_alarm_rate <= 15%
