# The pages and the navigation come from hooks.py, which reads the Markdown and the code.
site_name: refboost
docs_dir: static
site_dir: ../../build/site
strict: true
hooks: [hooks.py]
watch: [.., ../../README.md, ../../refboost, ../../tests]
extra_css: [book.css]

validation:
  links:
    absolute_links: warn
    anchors: warn
    unrecognized_links: warn

theme:
  name: material
  font: false
  palette:
    - { media: "(prefers-color-scheme: light)", scheme: default, primary: white }
    - { media: "(prefers-color-scheme: dark)", scheme: slate, primary: black }
  features: [content.code.copy, navigation.footer, navigation.sections, search.highlight]
extra:
  generator: false

plugins:
  - search
  - offline
  - mkdocstrings:
      handlers:
        python:
          paths: [../..]
          options:
            docstring_style: null
            filters: ["!^_"]
            group_by_category: false
            merge_init_into_class: true
            separate_signature: true
            show_root_toc_entry: false
            show_if_no_docstring: true
            show_signature_annotations: true

markdown_extensions:
  - attr_list
  - md_in_html
  - pymdownx.escapeall: { hardbreak: true }
  - pymdownx.highlight: { line_anchors: L }
  - pymdownx.superfences
  - toc: { permalink: true, toc_depth: 3 }
