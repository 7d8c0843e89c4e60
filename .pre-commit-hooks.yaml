- id: safetycase
  name: safety cases are well formed
  description: Validates each changed case. It reads no evidence, so time passing never blocks a commit.
  entry: safetycase check --structure-only
  language: python
  files: (^|/)cases/.*\.ya?ml$|(^|/)case\.ya?ml$
  exclude: (^|/)eval\.ya?ml$
- id: safetycase-audit
  name: safety cases are supported, fresh and approved
  description: Audits every case before a push. Give its folders, and any options, in `args`.
  entry: safetycase audit
  args: [.]
  language: python
  pass_filenames: false
  always_run: true
  stages: [pre-push]
