"""Reading and fitting other people's clusterers, pipelines and searches."""
