site_name: teachsim
site_description: How many examples does this learner need, from this teacher, until it is right on every input?
site_dir: build/manual
use_directory_urls: false # so that the pages also open straight from disk
strict: true

theme:
  name: readthedocs
  highlightjs: false # it would be fetched from the network; Pygments colours the code instead
extra_css: [style.css]
exclude_docs: |
  *.py
  __pycache__/

validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

markdown_extensions:
  - pymdownx.highlight: { noclasses: true }
  - pymdownx.superfences
  - toc: { permalink: true }

hooks: [docs/reference/members.py]
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [.linked] # the source as it is installed, which `make setup` links there
          options:
            allow_inspection: false # read the source, and import nothing
            docstring_section_style: list
            filters: []
            inherited_members: true
            members_order: source
            merge_init_into_class: true
            separate_signature: true
            show_root_heading: true
            show_source: false

nav:
  - Home: index.md
  - Tutorial: tutorial.md
  - Guides:
      - guides/write-a-teacher.md
      - guides/run-a-study.md
      - guides/learn-an-automaton.md
      - guides/prove-a-network.md
      - guides/bring-your-own-model.md
      - guides/check-a-proof.md
      - guides/add-a-domain.md
  - Reference:
      - Experiments:
          - equivalence-queries.md
          - trials.md
          - sweeps.md
          - analysis.md
          - replay.md
          - bounds.md
      - Tasks:
          - tasks.md
          - sequences.md
          - logic.md
          - files.md
      - Learners and models:
          - learners.md
          - query-learners.md
          - automata-learning.md
          - neural.md
          - word-networks.md
          - models.md
          - pytorch.md
          - language-models.md
      - Teachers:
          - teachers.md
          - curricula.md
          - environments.md
          - policies.md
      - Proofs:
          - proofs.md
          - proof-format.md
      - Extending:
          - extending.md
          - domains.md
      - Python API:
          - api.md
          - reference/trials.md
          - reference/tasks.md
          - reference/learners.md
          - reference/teachers.md
          - reference/models.md
          - reference/analysis.md
          - reference/agents.md
          - reference/sequences.md
          - reference/logic.md
          - reference/bounds.md
          - reference/envs.md
      - limits.md
  - Explanation:
      - exact.md
      - architecture.md
      - paper.md
      - performance.md
      - comparison.md
  - Glossary: glossary.md
