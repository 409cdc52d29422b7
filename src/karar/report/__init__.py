"""One self-contained HTML page for a model, a comparison or an evaluation."""
