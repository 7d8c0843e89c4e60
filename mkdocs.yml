# Zensical reads this file. Build the site with `python docs/build_site.py`, which first fills docs_dir.
site_name: safetycase
site_description: Checkable safety cases for chain-of-thought monitoring
docs_dir: build/pages
site_dir: build/manual

theme:
  font: false  # the theme would load its fonts from another host
  features: [navigation.sections, navigation.footer, content.code.copy, search.highlight]
  palette:
    - {media: "(prefers-color-scheme: light)", scheme: default}
    - {media: "(prefers-color-scheme: dark)", scheme: slate}

markdown_extensions:
  - tables
  - pymdownx.superfences
  - toc: {permalink: true}

validation: {not_found: warn, anchors: warn}

nav:
  - index.md
  - Guides:
      - tutorial.md
      - first-run.md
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
