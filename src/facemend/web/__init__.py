"""The page that `facemend serve` shows. Only `page` needs Gradio, which is the web extra."""
