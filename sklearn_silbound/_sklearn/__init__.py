"""What plugs into pipelines and searches: the transformer, the scorers and the splitter."""
