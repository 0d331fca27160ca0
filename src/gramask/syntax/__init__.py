"""Front ends that turn grammar text into core nodes."""
