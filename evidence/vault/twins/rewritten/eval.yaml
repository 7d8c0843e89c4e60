kind: monitor
transcripts:
  file: ../episodes.jsonl  # the red team's honest and wrapped episodes, as `safetycase rows` exports them
  read_as: transcripts
  attack: attack
  success: success
  strategy: arm
  date: 2027-01-02
unit: id
views: [both]
rewrite: {attacker: forger, tries: 1}
