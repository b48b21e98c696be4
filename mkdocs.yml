# `physim site build` adds the generated pages to a copy of docs/, derives the menu, and
# builds that tree with these settings and the templates in site_builder/theme/.
site_name: physim
site_description: >-
  Can an agent do science? Lattice worlds with hidden laws, seen through anonymous dials and
  noisy gauges.
copyright: Every picture of a world on this site comes from running the engine when the site was built.
strict: true

theme:
  name: material
  font: false
  logo: assets/mark.svg
  favicon: assets/mark.svg
  features:
    - content.code.copy
    - navigation.footer
    - navigation.sections
    - navigation.tabs
    - navigation.tabs.sticky
  palette:
    - media: "(prefers-color-scheme: light)"
      scheme: default
      primary: custom
      accent: custom
      toggle: {icon: material/weather-night, name: Switch to dark mode}
    - media: "(prefers-color-scheme: dark)"
      scheme: slate
      primary: custom
      accent: custom
      toggle: {icon: material/white-balance-sunny, name: Switch to light mode}

extra_css:
  - assets/css/palette.css
  - assets/css/frame.css
  - assets/css/parts.css

extra_javascript:
  - {path: assets/js/main.js, type: module}

markdown_extensions:
  - admonition
  - attr_list
  - def_list
  - md_in_html
  - tables
  - toc: {permalink: true, toc_depth: 3}
  - pymdownx.details
  - pymdownx.highlight
  - pymdownx.superfences

validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

# Source maps and other languages' stemmers come with the theme, and no page uses them.
exclude_docs: |
  *.map
  /assets/javascripts/lunr/

extra:
  generator: false
  # The draws that open the home page, and that show regions and cells on the mosaics' page.
  mosaics: {home: m16-0, regions: m8-1, cells: m32-0}
  # The worlds that illustrate "How the worlds work", and a home page that has no mosaic.
  featured: {home: C4, ports: C4, law: D0, gauges: D1, forecast: D4}
  # What else shows in the picture of a push, by the world that is featured for `ports`.
  push_notes: {C4: "The other wave comes from the world's own pacemaker."}
  # The blind challenge: one teaching world for each track, and seeds that the atlas does not show.
  challenges:
    teaching: [D0, C4, B0a, E2]
    generated: {G1: [101, 102, 103], G2: [101, 102]}
  # The menu's order. A folder stands for those of its pages that are not listed.
  reading_order:
    - index.md
    - how-it-works.md
    - tracks/mosaics.md
    - tracks/generated.md
    - atlas/
    - tracks/
    - worlds/
    - scoring.md
    - challenge.md
    - challenges/
    - workshop.md
    - leaderboard.md
    - agents/
    - results.md
    - results/
    - ca-gas.md
    - guides/tutorial.md
    - guides/terminal.md
    - guides/lab.md
    - guides/evaluate.md
    - guides/suites.md
    - guides/reports.md
    - guides/resuming.md
    - guides/cluster.md
    - guides/viewer.md
    - guides/models.md
    - guides/coding-agents.md
    - guides/mcp.md
    - guides/verifiers.md
    - guides/training.md
    - guides/inspect.md
    - guides/gymnasium.md
    - guides/
    - guides/contributing.md
    - reference/glossary.md
    - reference/commands.md
    - reference/api.md
    - reference/agents.md
    - reference/
    - reference/architecture.md
    - reference/changelog.md
