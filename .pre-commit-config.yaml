# Local hooks: once `python3 dev.py test` has set up .venv, they need no network.
repos:
  - repo: local
    hooks:
      - id: ruff-check
        name: ruff check
        entry: python3 dev.py ruff check
        language: system
        types: [python]
        require_serial: true
      - id: ruff-format
        name: ruff format
        entry: python3 dev.py ruff format
        language: system
        types: [python]
        require_serial: true
      - id: mypy
        name: mypy
        entry: python3 dev.py mypy
        language: system
        files: ^(kb|indexer)/.*\.py$
        pass_filenames: false
      - id: lint-imports
        name: import layers
        entry: python3 dev.py lint-imports
        language: system
        files: ^(kb|indexer)/.*\.py$
        pass_filenames: false
      - id: kb-lint
        name: kb lint
        entry: python3 dev.py kb lint
        language: system
        files: ^memories/
        require_serial: true
      - id: kb-guard
        name: kb guard
        entry: python3 dev.py kb guard --staged
        language: system
        pass_filenames: false
