- id: kb-lint
  name: kb lint
  description: Check the changed memory files.
  entry: kb lint
  language: python
  files: (?i)^memories/(.*\.(md|markdown)|kb\.toml)$
  require_serial: true

- id: kb-guard
  name: kb guard
  description: Check the changed files, whole, against the rules that forbid a pattern.
  entry: kb guard
  language: python
  types: [text]
  require_serial: true

- id: kb-guard-staged
  name: kb guard (added lines)
  description: Check only the lines that the commit adds, for code that is older than its rules.
  entry: kb guard --staged
  language: python
  pass_filenames: false
  stages: [pre-commit, pre-merge-commit]
  minimum_pre_commit_version: 3.2.0
