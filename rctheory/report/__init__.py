"""Results as HTML, Markdown and figures. Nothing is computed here."""
