"""What a comparison shows: tables and plots, as HTML, CSV, LaTeX, PDF and SVG."""
