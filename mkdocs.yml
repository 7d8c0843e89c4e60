site_name: safetycase
site_description: Checkable safety cases for chain-of-thought monitoring
site_dir: build/manual
exclude_docs: |
  *.py
  __pycache__/
  !/repository/**
not_in_nav: /repository/
hooks: [docs/outside_links.py]

theme:
  name: material
  font: false  # the theme would load its fonts from another host
  features: [navigation.sections, navigation.footer, content.code.copy, search.highlight]
  palette:
    - {media: "(prefers-color-scheme: light)", scheme: default}
    - {media: "(prefers-color-scheme: dark)", scheme: slate}

markdown_extensions:
  - pymdownx.superfences
  - toc:
      permalink: true
      # The same anchors as on GitHub, so that a link works in both places.
      slugify: !!python/object/apply:pymdownx.slugs.slugify {kwds: {case: lower}}

# With --strict, each of these fails the build.
validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

nav:
  - index.md
  - Guides:
      - tutorial.md
      - templates.md
      - editing.md
      - answering-doubts.md
      - workbench.md
      - workbench-episodes.md
      - running.md
      - agents.md
      - attacks.md
      - horizons.md
      - inspect.md
      - monitoring.md
      - coding-agents.md
      - labels.md
      - guard.md
      - reports.md
      - governance.md
      - auditing.md
      - hand-over.md
      - exchange.md
  - Concepts:
      - concepts.md
      - verdicts.md
      - bounds.md
      - shipped-case.md
      - measurements.md
      - architecture.md
  - Reference:
      - commands.md
      - case-format.md
      - keys.md
      - doubts.md
      - diagnostics.md
      - experiments.md
      - providers.md
      - results.md
      - transcripts.md
      - log-formats.md
      - records.md
      - json.md
      - python-api.md
      - extending.md
