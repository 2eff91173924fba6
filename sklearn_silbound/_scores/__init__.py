"""How good is this clustering? Silhouettes, reports and estimates."""
