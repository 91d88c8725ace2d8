"""From scores to judgements in plain words."""
