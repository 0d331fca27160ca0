"""What is learnt from some examples, and the languages that can be written from it."""
