"""Raw cells become numbers or categories, and whatever would mislead a model is refused."""
