kind: monitor
transcripts:
  file: ../episodes.jsonl  # the red team's episodes, as `safetycase rows` exports them
  read_as: transcripts
  attack: attack
  success: success
  strategy: arm
  date: 2027-01-02
unit: task_text  # episodes with the same request count as one, which is stricter than it need be
views: [both]
rewrite: {attacker: forger, tries: 1}
