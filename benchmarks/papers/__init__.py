"""The papers' tables and figures, on our data. Each prints Markdown for docs/paper-results.md."""
