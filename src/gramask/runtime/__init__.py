"""What runs while a model decodes: engines, matchers, batches and applying masks."""
